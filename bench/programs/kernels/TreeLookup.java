package kernels;

import harness.Workload;
import kernels.Data.Branch;
import kernels.Data.Keys;
import kernels.Data.Tree;

/**
 * A search in a balanced tree of 1,023 nodes.
 *
 * Sets: tuned
 */
public final class TreeLookup extends Workload {
  private final Tree tree;
  private final Keys keys;

  private TreeLookup(int size, int keyCount) {
    tree = new Tree(size);
    keys = new Keys(keyCount, size);
  }

  static int kernel(Tree tree, int key) {
    for (Branch branch = tree.root; branch != null; ) {
      if (key < branch.key) {
        branch = branch.left;
      } else if (key > branch.key) {
        branch = branch.right;
      } else {
        return branch.key;
      }
    }
    return -1;
  }

  public int batch() {
    Tree searched = tree;
    int[] all = keys.all;
    int first = keys.advance();
    int sum = 0;
    for (int i = first; i < first + Keys.BATCH; i++) sum += kernel(searched, all[i]);
    return sum;
  }

  public int operations() {
    return Keys.BATCH;
  }

  public static Workload create() {
    return new TreeLookup(1023, Keys.MANY);
  }

  static int check() {
    TreeLookup small = new TreeLookup(31, Keys.BATCH);
    return small.batch();
  }
}
