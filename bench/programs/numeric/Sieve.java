package numeric;

import harness.Workload;

/**
 * Counts the primes below 8,192. An operation is one number.
 *
 * Sets: integer
 */
public final class Sieve extends Workload {
  private final boolean[] marks = new boolean[8192];

  public int batch() {
    boolean[] isComposite = marks;
    int primes = 0;
    for (int i = 2; i < isComposite.length; i++) {
      if (isComposite[i]) continue;
      primes++;
      for (int j = 2 * i; j < isComposite.length; j += i) isComposite[j] = true;
    }
    return primes;
  }

  public int operations() {
    return marks.length;
  }

  public static Workload create() {
    return new Sieve();
  }
}
