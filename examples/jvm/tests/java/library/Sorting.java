package library;

import harness.Dice;
import harness.Log;
import java.util.Arrays;
import java.util.Comparator;

public final class Sorting {
  static final class Item implements Comparable<Item> {
    final int key;
    final int position;
    Item(int key, int position) { this.key = key; this.position = position; }
    @Override public int compareTo(Item other) { return Integer.compare(key, other.key); }
    @Override public int hashCode() { return 1000 * position + key; }
  }

  // Random keys, few keys, and runs in both directions, which make the merges gallop.
  static Item[] items(int shape, int size) {
    Dice dice = new Dice();
    Item[] items = new Item[size];
    for (int i = 0; i < size; i++) {
      int key = shape == 0 ? dice.roll(1000) : shape == 1 ? dice.roll(4) : i / 70 % 2 == 0 ? i % 190 : -i;
      items[i] = new Item(key, i);
    }
    return items;
  }

  public static Log run() {
    Log log = new Log();
    Comparator<Item> byLowBits = new Comparator<>() {
      @Override public int compare(Item a, Item b) { return (a.key & 63) - (b.key & 63); }
    };
    for (int shape = 0; shape < 3; shape++) {
      for (int size : new int[] {0, 1, 31, 600}) {
        Item[] items = items(shape, size);
        Item[] others = items.clone();
        Arrays.sort(items);
        Arrays.sort(others, size / 4, size, byLowBits);
        log.mix(Arrays.hashCode(items));
        log.mix(Arrays.hashCode(others));
        log.mix(Arrays.binarySearch(items, new Item(2, 0)));
      }
      log.mixed("shape " + shape);
    }
    String[] words = {"weir", "", "Weir", "\u20ac", "dam", "sluice", "\u00e9cluse"};
    Arrays.sort(words);
    log.line("words", Arrays.toString(words).hashCode());
    log.attempt("misuse", 3, new Log.Action() {
      @Override public long run(int choice) {
        Arrays.sort(new Object[] {1, choice == 0 ? "one" : null, 3}, choice / 2 * 3, 2);
        return 0;
      }
    });
    return log;
  }
}
