import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Times Arrays.fill on the workloads that fill_bench sends, and prints nanoseconds for each. */
public final class Fills {
  private static final int ARRAY_BYTES = 16384;
  private static final int ROUNDS = 9;
  private static final long WARM_UP_NANOSECONDS = 500_000_000L;

  private record Workload(int sizeShift, int[] starts, int[] counts) {}

  private final byte[] bytes = new byte[ARRAY_BYTES];
  private final short[] shorts = new short[ARRAY_BYTES / 2];
  private final int[] ints = new int[ARRAY_BYTES / 4];
  private final long[] longs = new long[ARRAY_BYTES / 8];
  private int value = 0x5A;

  static void kernel(byte[] array, int[] starts, int[] counts, byte value) {
    for (int i = 0; i < starts.length; i++) {
      Arrays.fill(array, starts[i], starts[i] + counts[i], value);
    }
  }

  static void kernel(short[] array, int[] starts, int[] counts, short value) {
    for (int i = 0; i < starts.length; i++) {
      Arrays.fill(array, starts[i], starts[i] + counts[i], value);
    }
  }

  static void kernel(int[] array, int[] starts, int[] counts, int value) {
    for (int i = 0; i < starts.length; i++) {
      Arrays.fill(array, starts[i], starts[i] + counts[i], value);
    }
  }

  static void kernel(long[] array, int[] starts, int[] counts, long value) {
    for (int i = 0; i < starts.length; i++) {
      Arrays.fill(array, starts[i], starts[i] + counts[i], value);
    }
  }

  private void run(Workload workload) {
    switch (workload.sizeShift) {
      case 0 -> kernel(bytes, workload.starts, workload.counts, (byte) value);
      case 1 -> kernel(shorts, workload.starts, workload.counts, (short) value);
      case 2 -> kernel(ints, workload.starts, workload.counts, value);
      default -> kernel(longs, workload.starts, workload.counts, value);
    }
  }

  private static int[] readInts(DataInputStream in, int count) throws IOException {
    int[] values = new int[count];
    for (int i = 0; i < count; i++) {
      values[i] = in.readInt();
    }
    return values;
  }

  public static void main(String[] arguments) throws IOException {
    DataInputStream in = new DataInputStream(new BufferedInputStream(System.in));
    List<Workload> workloads = new ArrayList<>();
    for (int left = in.readInt(); left > 0; left--) {
      int sizeShift = in.readInt();
      int calls = in.readInt();
      workloads.add(new Workload(sizeShift, readInts(in, calls), readInts(in, calls)));
    }

    Fills fills = new Fills();
    for (long end = System.nanoTime() + WARM_UP_NANOSECONDS; System.nanoTime() < end; ) {
      workloads.forEach(fills::run);
    }
    double[] best = new double[workloads.size()];
    Arrays.fill(best, Double.POSITIVE_INFINITY);
    for (int round = 0; round < ROUNDS; round++) {
      for (int i = 0; i < best.length; i++) {
        Workload workload = workloads.get(i);
        fills.run(workload);
        long start = System.nanoTime();
        fills.run(workload);
        best[i] = Math.min(best[i], (double) (System.nanoTime() - start) / workload.starts.length);
      }
    }
    for (double time : best) {
      System.out.println(time);
    }
  }
}
