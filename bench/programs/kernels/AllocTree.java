package kernels;

import harness.Workload;

/**
 * Builds trees of 31 nodes. An operation is one node.
 *
 * Sets: tuned
 */
public final class AllocTree extends Workload {
  private static final int TREES = 8;
  private static final int DEPTH = 4;

  static final class Pair {
    final Pair left, right;

    Pair(Pair left, Pair right) {
      this.left = left;
      this.right = right;
    }
  }

  private Pair last;

  static Pair kernel(int depth) {
    if (depth == 0) return new Pair(null, null);
    return new Pair(kernel(depth - 1), kernel(depth - 1));
  }

  public int batch() {
    Pair tree = null;
    for (int i = 0; i < TREES; i++) tree = kernel(DEPTH);
    last = tree;
    return tree.left != null ? 1 : 0;
  }

  public int digest() {
    return count(last);
  }

  private static int count(Pair pair) {
    return pair == null ? 0 : 1 + count(pair.left) + count(pair.right);
  }

  public int operations() {
    return TREES * ((2 << DEPTH) - 1);
  }

  public static Workload create() {
    return new AllocTree();
  }

  static int check() {
    AllocTree small = new AllocTree();
    return 31 * small.batch() + small.digest();
  }
}
