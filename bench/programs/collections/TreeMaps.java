package collections;

import harness.Dice;
import harness.Workload;
import java.util.Map;
import java.util.TreeMap;

/**
 * Adds or removes a key among about 2,048, and finds another. An operation is both.
 *
 * Sets: java.util
 */
public final class TreeMaps extends Workload {
  private static final int SIZE = 125;

  private final Dice dice = new Dice();
  private final TreeMap<Integer, Integer> map = new TreeMap<>();

  public int batch() {
    int hash = 0;
    for (int i = 0; i < SIZE; i++) {
      Integer key = dice.below(4093);
      if (map.remove(key) == null) map.put(key, i);
      Map.Entry<Integer, Integer> next = map.ceilingEntry(dice.below(4093));
      if (next != null) hash = 31 * hash + next.getValue();
    }
    return hash;
  }

  public int operations() {
    return SIZE;
  }

  public static Workload create() {
    return new TreeMaps();
  }
}
