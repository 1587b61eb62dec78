package library;

import harness.Dice;
import harness.Log;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;

public final class Maps {
  /** So many share a hash that their bins become trees, in which identity breaks ties. */
  static class Colliding {
    final int id;
    Colliding(int id) { this.id = id; }
    @Override public int hashCode() { return id % 3 * 64; }
    @Override public boolean equals(Object other) {
      return other != null && other.getClass() == getClass() && ((Colliding) other).id == id;
    }
  }

  static final class Ordered extends Colliding implements Comparable<Ordered> {
    Ordered(int id) { super(id); }
    @Override public int compareTo(Ordered other) { return Integer.compare(id, other.id); }
  }

  enum Keys { INTEGERS, STRINGS, ORDERED, COLLIDING }

  static Object key(Keys keys, int id) {
    return switch (keys) {
      case INTEGERS -> id * 37;
      case STRINGS -> "key" + id;
      case ORDERED -> new Ordered(id);
      case COLLIDING -> new Colliding(id);
    };
  }

  static void exercise(Log log, String name, Map<Object, Integer> map, Keys keys) {
    Dice dice = new Dice();
    for (int step = 0; step < 700; step++) {
      Object key = key(keys, dice.roll(150));
      Integer old = switch (dice.roll(6)) {
        case 0, 1 -> map.put(key, step);
        case 2 -> map.putIfAbsent(key, step);
        case 3 -> map.remove(key);
        case 4 -> map.getOrDefault(key, -2);
        default -> map.get(key);
      };
      log.mix(old == null ? -1 : old);
    }
    for (Iterator<Map.Entry<Object, Integer>> it = map.entrySet().iterator(); it.hasNext(); ) {
      Map.Entry<Object, Integer> entry = it.next();
      if (entry.getValue() % 3 == 0) it.remove();
      else entry.setValue(entry.getValue() + 1000);
    }
    if (keys != Keys.COLLIDING) log.mixAll(map.values());
    log.mix(map.hashCode());
    log.mix(new HashMap<>(map).equals(map));
    log.mix(new HashSet<>(map.keySet()).size());
    log.mixed(name + " of " + keys);
  }

  static void navigate(Log log) {
    TreeMap<Integer, String> map = new TreeMap<>();
    for (int i = 0; i < 200; i++) map.put(i * 77 % 401, "v" + i);
    for (int probe = 10; probe < 390; probe += 19) {
      log.mix(map.floorKey(probe) + map.higherKey(probe) + map.headMap(probe).size());
    }
    log.mixAll(map.descendingMap().subMap(300, 100).entrySet());
    log.mixAll(new TreeMap<>(map).descendingKeySet());
    log.mixed("navigation");
    log.line("ends", map.pollFirstEntry() + " " + map.lastEntry() + " " + map.tailMap(395));
    log.attempt("misuse", 4, new Log.Action() {
      @Override public long run(int choice) {
        switch (choice) {
          case 0 -> map.get(null);
          case 1 -> map.get("no integer");
          case 2 -> map.headMap(5).put(9, "");
          default -> {
            for (int key : map.keySet()) map.remove(key);
          }
        }
        return 0;
      }
    });
  }

  public static Log run() {
    Log log = new Log();
    for (Keys keys : Keys.values()) exercise(log, "HashMap", new HashMap<>(), keys);
    exercise(log, "LinkedHashMap", new LinkedHashMap<>(), Keys.ORDERED);
    exercise(log, "cache", new LinkedHashMap<>(16, 0.75f, true) {
      @Override protected boolean removeEldestEntry(Map.Entry<Object, Integer> eldest) {
        return size() > 40;
      }
    }, Keys.INTEGERS);
    exercise(log, "TreeMap", new TreeMap<>(), Keys.STRINGS);
    navigate(log);
    return log;
  }
}
