package kernels;

import harness.Workload;
import kernels.Data.Keys;
import kernels.Data.Node;

/**
 * Deals a sorted list of 64 into two at random, and merges them. An operation is one node.
 *
 * Sets: fresh
 */
public final class ListMerge extends Workload {
  private final Node sorted = Node.list(Keys.BATCH + 1);
  private final Node[] ends = new Node[2];
  private final Node spare = new Node(0);
  private final Keys sides;

  private ListMerge(int sideCount) {
    sides = new Keys(sideCount, 2);
  }

  /** Puts the merged list after `head`, and gives the value of the last node that it chose. */
  static int kernel(Node head, Node left, Node right) {
    Node tail = head;
    while (left != null && right != null) {
      if (left.value <= right.value) {
        tail.next = left;
        left = left.next;
      } else {
        tail.next = right;
        right = right.next;
      }
      tail = tail.next;
    }
    tail.next = left != null ? left : right;
    return tail.value;
  }

  public int batch() {
    int[] all = sides.all;
    int at = sides.advance();
    Node[] last = ends;
    last[0] = sorted;
    last[1] = spare;
    for (Node node = sorted.next; node != null; node = node.next) {
      int side = all[at++];
      last[side].next = node;
      last[side] = node;
    }
    last[0].next = null;
    last[1].next = null;
    return kernel(sorted, sorted.next, spare.next);
  }

  public int digest() {
    int hash = 0;
    for (Node node = sorted; node != null; node = node.next) hash = 31 * hash + node.value;
    return hash;
  }

  public int operations() {
    return Keys.BATCH;
  }

  public static Workload create() {
    return new ListMerge(Keys.MANY);
  }

  static int check() {
    ListMerge small = new ListMerge(Keys.BATCH);
    return 31 * small.batch() + small.digest();
  }
}
