package collections;

import harness.Dice;
import harness.Workload;
import java.util.PriorityQueue;

/**
 * Takes the first of 4,096 events and schedules another. An operation is one event.
 *
 * Sets: java.util
 */
public final class PriorityQueues extends Workload {
  private static final int SIZE = 250;

  private final Dice dice = new Dice();
  private final PriorityQueue<Long> events = new PriorityQueue<>();

  private PriorityQueues() {
    for (int i = 0; i < 4096; i++) events.add((long) dice.below(1 << 20));
  }

  public int batch() {
    long now = 0;
    for (int i = 0; i < SIZE; i++) {
      now = events.poll();
      events.add(now + dice.below(1 << 20));
    }
    return (int) now;
  }

  public int operations() {
    return SIZE;
  }

  public static Workload create() {
    return new PriorityQueues();
  }
}
