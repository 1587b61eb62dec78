package kernels;

import harness.Dice;
import harness.Workload;
import kernels.Data.Node;

/**
 * An insertion sort of 64 references by a field. An operation is one sort.
 *
 * Sets: tuned store-dense barrier-bound
 */
public final class InsSort extends Workload {
  private final Node[] shuffled;
  private final Node[] ordered;

  private InsSort(int size) {
    shuffled = new Node[size];
    ordered = new Node[size];
    Dice dice = new Dice();
    for (int i = 0; i < size; i++) shuffled[i] = new Node(dice.below(1 << 24));
  }

  static void kernel(Node[] from, Node[] to) {
    for (int i = 0; i < from.length; i++) {
      Node node = from[i];
      int below = i - 1;
      while (below >= 0) {
        Node other = to[below];
        if (other.value <= node.value) break;
        to[below + 1] = other;
        below--;
      }
      to[below + 1] = node;
    }
  }

  public int batch() {
    kernel(shuffled, ordered);
    return ordered[0].value;
  }

  public int digest() {
    int hash = 0;
    for (Node node : ordered) hash = 31 * hash + node.value;
    return hash;
  }

  public int operations() {
    return 1;
  }

  public static Workload create() {
    return new InsSort(64);
  }

  static int check() {
    InsSort small = new InsSort(20);
    return 31 * small.batch() + small.digest();
  }
}
