package kernels;

import harness.Workload;
import kernels.Data.Box;
import kernels.Data.Slots;

/**
 * 5 reference stores to one object.
 *
 * Sets: tuned store-dense
 */
public final class Store5 extends Workload {
  private static final int CALLS = 256;

  private final Slots slots = new Slots();
  private final Box box = new Box(7);

  static void kernel(Slots slots, Box value) {
    slots.f0 = value;
    slots.f1 = value;
    slots.f2 = value;
    slots.f3 = value;
    slots.f4 = value;
  }

  public int batch() {
    Slots target = slots;
    Box value = box;
    for (int i = 0; i < CALLS; i++) kernel(target, value);
    return target.f4.value;
  }

  public int digest() {
    return slots.f0.value + slots.f1.value + slots.f2.value + slots.f3.value + slots.f4.value;
  }

  public int operations() {
    return CALLS;
  }

  public static Workload create() {
    return new Store5();
  }

  static int check() {
    Store5 small = new Store5();
    return 31 * small.batch() + small.digest();
  }
}
