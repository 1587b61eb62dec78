package collections;

import harness.Dice;
import harness.Workload;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * A cache of the 2,048 most recently used of 4,096 keys. An operation is one request.
 *
 * Sets: java.util
 */
public final class LinkedHashMaps extends Workload {
  private static final int SIZE = 1000;

  private final Dice dice = new Dice();
  private final LinkedHashMap<Integer, int[]> cache =
      new LinkedHashMap<>(16, 0.75f, true) {
        protected boolean removeEldestEntry(Map.Entry<Integer, int[]> eldest) {
          return size() > 2048;
        }
      };

  public int batch() {
    int hash = 0;
    for (int i = 0; i < SIZE; i++) {
      Integer key = 7919 * dice.below(4096);
      int[] uses = cache.get(key);
      if (uses == null) cache.put(key, uses = new int[4]);
      hash = 31 * hash + ++uses[0];
    }
    return hash;
  }

  public int operations() {
    return SIZE;
  }

  public static Workload create() {
    return new LinkedHashMaps();
  }
}
