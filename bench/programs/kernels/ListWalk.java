package kernels;

import harness.Workload;
import kernels.Data.Node;

/**
 * Sums a list of 1,000 nodes. An operation is one node.
 *
 * Sets: tuned
 */
public final class ListWalk extends Workload {
  private final int size;
  private final Node head;

  private ListWalk(int size) {
    this.size = size;
    head = Node.list(size);
  }

  static int kernel(Node first) {
    int total = 0;
    for (Node node = first; node != null; node = node.next) total += node.value;
    return total;
  }

  public int batch() {
    return kernel(head);
  }

  public int operations() {
    return size;
  }

  public static Workload create() {
    return new ListWalk(1000);
  }

  static int check() {
    ListWalk small = new ListWalk(50);
    return small.batch();
  }
}
