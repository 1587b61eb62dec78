package collections;

import harness.Dice;
import harness.Workload;
import java.util.ArrayDeque;

/**
 * A sliding window over a queue, which is then walked. An operation is one element.
 *
 * Sets: java.util
 */
public final class ArrayDeques extends Workload {
  private static final int SIZE = 1000;

  private final Dice dice = new Dice();
  private final ArrayDeque<Integer> window = new ArrayDeque<>();

  public int batch() {
    int hash = 0;
    for (int i = 0; i < SIZE; i++) {
      window.addLast(dice.below(1 << 20));
      if (window.size() > SIZE) hash = 31 * hash + window.pollFirst();
    }
    for (int value : window) hash += value;
    return hash;
  }

  public int operations() {
    return SIZE;
  }

  public static Workload create() {
    return new ArrayDeques();
  }
}
