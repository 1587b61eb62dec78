package collections;

import harness.Dice;
import harness.Workload;
import java.util.HashMap;
import java.util.Map;

/**
 * Counts random keys in a new map, removes some, and walks it. An operation is one key.
 *
 * Sets: java.util
 */
public final class HashMaps extends Workload {
  private static final int SIZE = 1000;

  private final Dice dice = new Dice();

  public int batch() {
    HashMap<Integer, Integer> counts = new HashMap<>();
    for (int i = 0; i < SIZE; i++) {
      Integer key = 7919 * dice.below(SIZE);
      counts.put(key, counts.getOrDefault(key, 0) + 1);
    }
    for (int i = 0; i < SIZE / 4; i++) counts.remove(7919 * dice.below(SIZE));
    int hash = 0;
    for (Map.Entry<Integer, Integer> entry : counts.entrySet()) {
      hash += entry.getKey() * entry.getValue();
    }
    return hash;
  }

  public int operations() {
    return SIZE;
  }

  public static Workload create() {
    return new HashMaps();
  }
}
