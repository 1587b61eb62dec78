package collections;

import harness.Workload;

/**
 * Builds and walks a tree of 4,095 nodes, which replaces one of 256 that are live. An operation is
 * one node.
 *
 * Sets: trees
 */
public final class BinaryTrees extends Workload {
  private record Pair(Pair left, Pair right) {}

  private static final int DEPTH = 11;

  private final Pair[] forest = new Pair[256];
  private int oldest;

  private static Pair grow(int depth) {
    return depth == 0 ? new Pair(null, null) : new Pair(grow(depth - 1), grow(depth - 1));
  }

  private static int count(Pair pair) {
    return pair.left == null ? 1 : 1 + count(pair.left) + count(pair.right);
  }

  public int batch() {
    oldest = (oldest + 1) % forest.length;
    forest[oldest] = grow(DEPTH);
    return count(forest[oldest]);
  }

  public int digest() {
    int nodes = 0;
    for (Pair tree : forest) nodes += tree == null ? 0 : count(tree);
    return nodes;
  }

  public int operations() {
    return (2 << DEPTH) - 1;
  }

  public static Workload create() {
    return new BinaryTrees();
  }
}
