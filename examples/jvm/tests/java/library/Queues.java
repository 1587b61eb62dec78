package library;

import harness.Dice;
import harness.Log;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.Iterator;
import java.util.LinkedList;
import java.util.PriorityQueue;
import java.util.Queue;

public final class Queues {
  static void exercise(Log log, String name, Queue<Long> queue) {
    Dice dice = new Dice();
    for (int step = 0; step < 1500; step++) {
      long value = dice.roll(500);
      switch (queue.isEmpty() ? 0 : dice.roll(8)) {
        case 0, 1, 2 -> queue.offer(value);
        case 3, 4 -> log.mix(queue.poll());
        case 5 -> log.mix(queue.peek());
        case 6 -> log.mix(queue.remove(value));
        default -> {
          if (!(queue instanceof Deque<Long> deque)) continue;
          if (value % 2 == 0) deque.addFirst(value);
          else log.mix(deque.removeLast());
        }
      }
    }
    for (Iterator<Long> it = queue.iterator(); it.hasNext(); ) {
      if (it.next() % 5 == 0) it.remove();
    }
    log.mixAll(queue);
    log.mix(queue.toArray().length);
    if (queue instanceof Deque<Long> deque) log.mix(deque.descendingIterator().next());
    while (!queue.isEmpty()) log.mix(queue.remove());
    log.mixed(name);

    log.attempt(name + " misuse", 3, new Log.Action() {
      @Override public long run(int choice) {
        return choice == 0 ? queue.remove() : choice == 1 ? queue.iterator().next() : queue.add(null) ? 1 : 0;
      }
    });
  }

  public static Log run() {
    Log log = new Log();
    exercise(log, "ArrayDeque", new ArrayDeque<>());
    exercise(log, "LinkedList", new LinkedList<>());
    exercise(log, "PriorityQueue", new PriorityQueue<>());
    exercise(log, "reversed PriorityQueue", new PriorityQueue<>(Collections.reverseOrder()));
    return log;
  }
}
