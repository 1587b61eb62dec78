package numeric;

import harness.Workload;

/**
 * Follows Collatz sequences down to 1. An operation is one sequence.
 *
 * Sets: integer
 */
public final class Collatz extends Workload {
  private static final int STARTS = 64;

  private int first;

  public int batch() {
    first = (first + STARTS) & 0xffff;
    int steps = 0;
    for (int i = 0; i < STARTS; i++) {
      for (long value = 1_000_000 + first + i; value != 1; steps++) {
        value = value % 2 == 0 ? value / 2 : 3 * value + 1;
      }
    }
    return steps;
  }

  public int operations() {
    return STARTS;
  }

  public static Workload create() {
    return new Collatz();
  }
}
