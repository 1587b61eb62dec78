package collections;

import harness.Dice;
import harness.Workload;

/**
 * Updates an immutable search tree of 16,381 keys by copying a path. An operation is one update.
 *
 * Sets: trees
 */
public final class PersistentTrees extends Workload {
  private record Branch(Branch left, Branch right, int key, int visits) {}

  private static final int SIZE = 125;

  private final Dice dice = new Dice();
  private Branch root;

  private static Branch visit(Branch at, int key) {
    if (at == null) return new Branch(null, null, key, 1);
    if (key < at.key) return new Branch(visit(at.left, key), at.right, at.key, at.visits);
    if (key > at.key) return new Branch(at.left, visit(at.right, key), at.key, at.visits);
    return new Branch(at.left, at.right, key, at.visits + 1);
  }

  public int batch() {
    for (int i = 0; i < SIZE; i++) root = visit(root, dice.below(16381));
    return root.visits;
  }

  public int digest() {
    return hashOf(root);
  }

  private static int hashOf(Branch at) {
    return at == null ? 1 : 31 * hashOf(at.left) + 17 * hashOf(at.right) + at.key * at.visits;
  }

  public int operations() {
    return SIZE;
  }

  public static Workload create() {
    return new PersistentTrees();
  }
}
