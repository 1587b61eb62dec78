package kernels;

import harness.Workload;
import kernels.Data.Box;

/**
 * One store of an integer, behind one load of a reference.
 *
 * Sets: tuned
 */
public final class WriteInt extends Workload {
  private static final int CALLS = 256;

  private final Box outer = new Box(0);

  private WriteInt() {
    outer.child = new Box(0);
  }

  static void kernel(Box box) {
    box.child.value = 42;
  }

  public int batch() {
    Box box = outer;
    for (int i = 0; i < CALLS; i++) kernel(box);
    return box.child.value;
  }

  public int operations() {
    return CALLS;
  }

  public static Workload create() {
    return new WriteInt();
  }

  static int check() {
    WriteInt small = new WriteInt();
    return small.batch();
  }
}
