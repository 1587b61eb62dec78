package kernels;

import harness.Workload;
import kernels.Data.Box;
import kernels.Data.Keys;

/**
 * Gives the least of 1,023 boxes in a binary heap a larger value, and sifts it down.
 *
 * Sets: fresh
 */
public final class HeapSift extends Workload {
  private final Box[] heap;
  private final Keys delays;

  private HeapSift(int size, int delayCount) {
    heap = new Box[size];
    for (int i = 0; i < size; i++) heap[i] = new Box(i);
    delays = new Keys(delayCount, size);
  }

  // Values are compared by their difference, so they may wrap.
  static int kernel(Box[] heap, int delay) {
    Box moved = heap[0];
    moved.value += delay;
    int hole = 0;
    for (int child = 1; child < heap.length; child = 2 * hole + 1) {
      if (child + 1 < heap.length && heap[child + 1].value - heap[child].value < 0) child++;
      if (moved.value - heap[child].value <= 0) break;
      heap[hole] = heap[child];
      hole = child;
    }
    heap[hole] = moved;
    return hole;
  }

  public int batch() {
    int[] all = delays.all;
    int first = delays.advance();
    int sum = 0;
    for (int i = first; i < first + Keys.BATCH; i++) sum += kernel(heap, all[i]);
    return sum;
  }

  public int digest() {
    int hash = 0;
    for (Box box : heap) hash = 31 * hash + box.value;
    return hash;
  }

  public int operations() {
    return Keys.BATCH;
  }

  public static Workload create() {
    return new HeapSift(1023, Keys.MANY);
  }

  static int check() {
    HeapSift small = new HeapSift(31, Keys.BATCH);
    return 31 * small.batch() + small.digest();
  }
}
