package kernels;

import harness.Workload;
import kernels.Data.Branch;
import kernels.Data.Keys;
import kernels.Data.Tree;

/**
 * Splays a random node to the root of a tree of 1,023, with parent pointers.
 *
 * Sets: tuned store-dense
 */
public final class TreeSplay extends Workload {
  private final Tree tree;
  private final Keys keys;

  private TreeSplay(int size, int keyCount) {
    tree = new Tree(size);
    keys = new Keys(keyCount, size);
  }

  static int kernel(Tree tree, int key) {
    Branch found = tree.root;
    while (found.key != key) found = key < found.key ? found.left : found.right;
    while (found.parent != null) {
      Branch above = found.parent;
      Branch top = above.parent;
      if (top != null) {
        boolean isStraight = (top.left == above) == (above.left == found);
        lift(tree, isStraight ? above : found);
      }
      lift(tree, found);
    }
    return found.key;
  }

  /** Rotates a branch above its parent. */
  private static void lift(Tree tree, Branch branch) {
    Branch above = branch.parent;
    Branch top = above.parent;
    Branch inner;
    if (above.left == branch) {
      inner = branch.right;
      above.left = inner;
      branch.right = above;
    } else {
      inner = branch.left;
      above.right = inner;
      branch.left = above;
    }
    if (inner != null) inner.parent = above;
    above.parent = branch;
    branch.parent = top;
    if (top == null) {
      tree.root = branch;
    } else if (top.left == above) {
      top.left = branch;
    } else {
      top.right = branch;
    }
  }

  public int batch() {
    Tree splayed = tree;
    int[] all = keys.all;
    int first = keys.advance();
    int sum = 0;
    for (int i = first; i < first + Keys.BATCH; i++) sum += kernel(splayed, all[i]);
    return sum;
  }

  public int digest() {
    return shapeOf(tree.root);
  }

  private static int shapeOf(Branch branch) {
    return branch == null ? 1 : 31 * shapeOf(branch.left) + 17 * shapeOf(branch.right) + branch.key;
  }

  public int operations() {
    return Keys.BATCH;
  }

  public static Workload create() {
    return new TreeSplay(1023, Keys.MANY);
  }

  static int check() {
    TreeSplay small = new TreeSplay(31, Keys.BATCH);
    return 31 * small.batch() + small.digest();
  }
}
