package kernels;

import harness.Workload;
import kernels.Data.Node;

/**
 * Reverses a list of 1,000 nodes in place. An operation is one node.
 *
 * Sets: tuned
 */
public final class ListReverse extends Workload {
  private final int size;
  private Node head;

  private ListReverse(int size) {
    this.size = size;
    head = Node.list(size);
  }

  static Node kernel(Node first) {
    Node done = null;
    for (Node node = first, following; node != null; node = following) {
      following = node.next;
      node.next = done;
      done = node;
    }
    return done;
  }

  public int batch() {
    head = kernel(head);
    return head.value;
  }

  public int digest() {
    int hash = 0;
    for (Node node = head; node != null; node = node.next) hash = 31 * hash + node.value;
    return hash;
  }

  public int operations() {
    return size;
  }

  public static Workload create() {
    return new ListReverse(1000);
  }

  static int check() {
    ListReverse small = new ListReverse(50);
    return 31 * small.batch() + small.digest();
  }
}
