package library;

import harness.Dice;
import harness.Log;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedList;
import java.util.List;
import java.util.ListIterator;

public final class Lists {
  static void exercise(Log log, String name, List<Integer> list) {
    Dice dice = new Dice();
    for (int step = 0; step < 1500; step++) {
      int value = dice.roll(400);
      int index = dice.roll(list.size() + 1);
      switch (index == list.size() ? 0 : dice.roll(7)) {
        case 0 -> list.add(value);
        case 1 -> list.add(index, value);
        case 2 -> log.mix(list.remove(index));
        case 3 -> log.mix(list.set(index, value));
        case 4 -> log.mix(list.get(index));
        case 5 -> log.mix(list.indexOf(value));
        default -> log.mix(list.remove((Integer) value));
      }
    }
    log.mixAll(list);
    log.mixed(name + " edits");

    for (ListIterator<Integer> it = list.listIterator(); it.hasNext(); ) {
      int value = it.next();
      if (value % 3 == 0) it.remove();
      else if (value % 3 == 1) it.set(-value);
      else it.add(1000 + value);
    }
    list.addAll(3, new ArrayList<>(list.subList(5, 20)));
    list.subList(30, 40).clear();
    Collections.reverse(list);
    log.mix(list.hashCode());
    log.mix(list.equals(new LinkedList<>(list)));
    log.mix(list.toArray(new Integer[0])[7]);
    list.sort(null);
    log.mixAll(list);
    log.mixed(name + " bulk");
    log.line(name, list.subList(0, 8));

    log.attempt(name + " misuse", 5, new Log.Action() {
      @Override public long run(int choice) {
        Iterator<Integer> it = list.iterator();
        switch (choice) {
          case 0 -> list.get(list.size());
          case 1 -> list.add(-1, 0);
          case 2 -> it.remove();
          case 3 -> list.add(0);
          default -> list.toArray(new String[0]);
        }
        return it.next();
      }
    });
  }

  public static Log run() {
    Log log = new Log();
    ArrayList<Integer> array = new ArrayList<>();
    exercise(log, "ArrayList", array);
    array.trimToSize();
    log.line("clone", array.clone().equals(array));
    exercise(log, "LinkedList", new LinkedList<>());
    return log;
  }
}
