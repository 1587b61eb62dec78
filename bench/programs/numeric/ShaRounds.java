package numeric;

import static java.lang.Integer.rotateRight;

import harness.Workload;

/**
 * The schedule and rounds of SHA-256, without its constants. An operation is one round.
 *
 * Sets: high-pressure
 */
public final class ShaRounds extends Workload {
  private final int[] words = new int[2048];

  private ShaRounds() {
    for (int i = 0; i < 16; i++) words[i] = i + 1;
  }

  public int batch() {
    int[] w = words;
    int a = w[0], b = w[1], c = w[2], d = w[3], e = w[4], f = w[5], g = w[6], h = w[7];
    for (int i = 16; i < w.length; i++) {
      int early = w[i - 15];
      int late = w[i - 2];
      int word = w[i - 16] + (rotateRight(early, 7) ^ rotateRight(early, 18) ^ early >>> 3)
          + w[i - 7] + (rotateRight(late, 17) ^ rotateRight(late, 19) ^ late >>> 10);
      w[i] = word;
      int first = h + word + (rotateRight(e, 6) ^ rotateRight(e, 11) ^ rotateRight(e, 25))
          + (e & f ^ ~e & g);
      int second = (rotateRight(a, 2) ^ rotateRight(a, 13) ^ rotateRight(a, 22))
          + (a & b ^ a & c ^ b & c);
      h = g; g = f; f = e; e = d + first;
      d = c; c = b; b = a; a = first + second;
    }
    return w[0] = a + b + c + d + e + f + g + h;
  }

  public int operations() {
    return words.length - 16;
  }

  public static Workload create() {
    return new ShaRounds();
  }
}
