package hotspot;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import sun.misc.Unsafe;

/**
 * Shenandoah's phase, as the barriers of the calling thread see it. HotSpot cannot hold a phase, so
 * its collector runs without a break, and a round waits for the phase that it wants.
 */
public final class GcState {
  // Values of the low bits of the thread's state byte.
  private static final int PHASE_BITS = 15;
  private static final int IDLE = 0;
  private static final int MARKING = 2;
  private static final int EVACUATION = 5;
  private static final int UPDATING = 9;
  private static final int ANY = -1;

  private static final int SEARCHED_BYTES = 256;
  private static final long PATIENCE = 20_000_000_000L;
  private static final Unsafe UNSAFE = findUnsafe();

  private final int wanted;
  private final long address;

  /** The phase is idle, marking, evacuation or any. */
  GcState(String phase, int offset) throws ReflectiveOperationException {
    wanted =
        switch (phase) {
          case "idle" -> IDLE;
          case "marking" -> MARKING;
          case "evacuation" -> EVACUATION;
          case "any" -> ANY;
          default -> throw new IllegalArgumentException(phase);
        };
    address = nativeThread() + offset;
  }

  boolean isActive() {
    return wanted > IDLE;
  }

  boolean holds() {
    return wanted == ANY || phaseAt(address) == wanted;
  }

  void await() {
    long start = System.nanoTime();
    while (!holds()) {
      if (System.nanoTime() - start > PATIENCE) throw new IllegalStateException("no such phase");
    }
  }

  /** Live data that makes each phase last for milliseconds. */
  static Object ballast() {
    Object[] list = null;
    for (int i = 0; i < 1_500_000; i++) list = new Object[] {list};
    return list;
  }

  /**
   * Prints the offset of the state byte, which no interface gives: it is the one byte of the thread
   * that goes through the phases. The collector must be running.
   */
  public static void main(String[] arguments) throws ReflectiveOperationException {
    Object ballast = ballast();
    long thread = nativeThread();
    int phases = 1 << MARKING | 1 << EVACUATION | 1 << UPDATING;
    int[] seen = new int[SEARCHED_BYTES];
    List<Integer> found = new ArrayList<>();
    for (long start = System.nanoTime(); found.size() != 1; ) {
      if (System.nanoTime() - start > PATIENCE) throw new IllegalStateException("found " + found);
      found.clear();
      for (int offset = 0; offset < SEARCHED_BYTES; offset++) {
        seen[offset] |= 1 << phaseAt(thread + offset);
        // Between two phases it may be idle, or say only that objects have moved.
        if ((seen[offset] & ~3) == phases) found.add(offset);
      }
    }
    java.lang.ref.Reference.reachabilityFence(ballast);
    System.out.println(found.get(0));
  }

  private static int phaseAt(long address) {
    return UNSAFE.getByteVolatile(null, address) & PHASE_BITS;
  }

  private static long nativeThread() throws ReflectiveOperationException {
    long offset = UNSAFE.objectFieldOffset(Thread.class.getDeclaredField("eetop"));
    return UNSAFE.getLong(Thread.currentThread(), offset);
  }

  private static Unsafe findUnsafe() {
    try {
      Field field = Unsafe.class.getDeclaredField("theUnsafe");
      field.setAccessible(true);
      return (Unsafe) field.get(null);
    } catch (ReflectiveOperationException error) {
      throw new IllegalStateException(error);
    }
  }
}
