package collections;

import harness.Dice;
import harness.Workload;
import java.util.ArrayList;

/**
 * Grows a list, swaps and removes elements, and sums it. An operation is one element.
 *
 * Sets: java.util
 */
public final class ArrayLists extends Workload {
  private static final int SIZE = 1000;

  private final Dice dice = new Dice();

  public int batch() {
    ArrayList<Integer> list = new ArrayList<>();
    for (int i = 0; i < SIZE; i++) list.add(dice.below(1 << 20));
    for (int i = 0; i < SIZE / 2; i++) list.set(i, list.set(SIZE - 1 - i, list.get(i)));
    for (int i = 0; i < 8; i++) list.remove(dice.below(list.size()));
    int hash = 0;
    for (int value : list) hash = 31 * hash + value;
    return hash;
  }

  public int operations() {
    return SIZE;
  }

  public static Workload create() {
    return new ArrayLists();
  }
}
