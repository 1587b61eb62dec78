package collections;

import harness.Dice;
import harness.Workload;
import java.util.Arrays;
import java.util.Comparator;

/**
 * Sorts new objects by a comparator, and then their boxed keys. An operation is one object.
 *
 * Sets: java.util
 */
public final class Sorts extends Workload {
  private record Item(int key, int rank) {}

  private static final class ByRank implements Comparator<Item> {
    public int compare(Item left, Item right) {
      return Integer.compare(left.rank, right.rank);
    }
  }

  private static final int SIZE = 250;

  private final Dice dice = new Dice();

  public int batch() {
    Item[] items = new Item[SIZE];
    for (int i = 0; i < SIZE; i++) items[i] = new Item(dice.below(1 << 20), dice.below(1 << 20));
    Arrays.sort(items, new ByRank());
    Integer[] keys = new Integer[SIZE];
    for (int i = 0; i < SIZE; i++) keys[i] = items[i].key;
    Arrays.sort(keys);
    int hash = 0;
    for (int i = 0; i < SIZE; i++) hash = 31 * hash + items[i].key - keys[i];
    return hash;
  }

  public int operations() {
    return SIZE;
  }

  public static Workload create() {
    return new Sorts();
  }
}
