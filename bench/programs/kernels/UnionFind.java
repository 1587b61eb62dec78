package kernels;

import harness.Workload;
import kernels.Data.Keys;

/**
 * Joins the sets of two random members of 32, by size and with path halving. Each batch starts
 * from sets of one.
 *
 * Sets: fresh
 */
public final class UnionFind extends Workload {
  private static final int MEMBERS = 32;

  static final class Member {
    Member parent;
    int size;
  }

  private final Member[] members = new Member[MEMBERS];
  private final Keys pairs;

  private UnionFind(int pairCount) {
    for (int i = 0; i < MEMBERS; i++) members[i] = new Member();
    pairs = new Keys(pairCount, MEMBERS * MEMBERS);
  }

  static int kernel(Member a, Member b) {
    while (a.parent != a) a = a.parent = a.parent.parent;
    while (b.parent != b) b = b.parent = b.parent.parent;
    if (a == b) return 0;
    Member larger = a.size < b.size ? b : a;
    Member smaller = larger == a ? b : a;
    smaller.parent = larger;
    return larger.size += smaller.size;
  }

  public int batch() {
    Member[] byKey = members;
    for (Member member : byKey) {
      member.parent = member;
      member.size = 1;
    }
    int[] all = pairs.all;
    int first = pairs.advance();
    int sum = 0;
    for (int i = first; i < first + Keys.BATCH; i++) {
      sum += kernel(byKey[all[i] / MEMBERS], byKey[all[i] % MEMBERS]);
    }
    return sum;
  }

  public int operations() {
    return Keys.BATCH;
  }

  public static Workload create() {
    return new UnionFind(Keys.MANY);
  }

  static int check() {
    return new UnionFind(Keys.BATCH).batch();
  }
}
