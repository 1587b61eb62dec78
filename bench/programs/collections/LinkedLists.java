package collections;

import harness.Dice;
import harness.Workload;
import java.util.Iterator;
import java.util.LinkedList;

/**
 * Adds at both ends, filters by iterator, and drains. An operation is one element.
 *
 * Sets: java.util
 */
public final class LinkedLists extends Workload {
  private static final int SIZE = 1000;

  private final Dice dice = new Dice();

  public int batch() {
    LinkedList<Integer> list = new LinkedList<>();
    for (int i = 0; i < SIZE / 2; i++) {
      list.addFirst(dice.below(1 << 20));
      list.addLast(dice.below(1 << 20));
    }
    int position = 0;
    for (Iterator<Integer> values = list.iterator(); values.hasNext(); position++) {
      values.next();
      if (position % 4 == 0) values.remove();
    }
    int hash = 0;
    while (!list.isEmpty()) hash = 31 * hash + list.poll();
    return hash;
  }

  public int operations() {
    return SIZE;
  }

  public static Workload create() {
    return new LinkedLists();
  }
}
