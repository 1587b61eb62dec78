package numeric;

import static java.lang.Integer.rotateLeft;

import harness.Workload;

/**
 * ChaCha's permutation, with 16 integers live. An operation is a double round.
 *
 * Sets: high-pressure
 */
public final class ChaCha extends Workload {
  private static final int ROUNDS = 500;

  private final int[] state = new int[16];

  private ChaCha() {
    for (int i = 0; i < state.length; i++) state[i] = i + 1;
  }

  public int batch() {
    int[] s = state;
    int x0 = s[0], x1 = s[1], x2 = s[2], x3 = s[3];
    int x4 = s[4], x5 = s[5], x6 = s[6], x7 = s[7];
    int x8 = s[8], x9 = s[9], x10 = s[10], x11 = s[11];
    int x12 = s[12], x13 = s[13], x14 = s[14], x15 = s[15];
    for (int round = 0; round < ROUNDS; round++) {
      x12 = rotateLeft(x12 ^ (x0 += x4), 16);
      x4 = rotateLeft(x4 ^ (x8 += x12), 12);
      x12 = rotateLeft(x12 ^ (x0 += x4), 8);
      x4 = rotateLeft(x4 ^ (x8 += x12), 7);
      x13 = rotateLeft(x13 ^ (x1 += x5), 16);
      x5 = rotateLeft(x5 ^ (x9 += x13), 12);
      x13 = rotateLeft(x13 ^ (x1 += x5), 8);
      x5 = rotateLeft(x5 ^ (x9 += x13), 7);
      x14 = rotateLeft(x14 ^ (x2 += x6), 16);
      x6 = rotateLeft(x6 ^ (x10 += x14), 12);
      x14 = rotateLeft(x14 ^ (x2 += x6), 8);
      x6 = rotateLeft(x6 ^ (x10 += x14), 7);
      x15 = rotateLeft(x15 ^ (x3 += x7), 16);
      x7 = rotateLeft(x7 ^ (x11 += x15), 12);
      x15 = rotateLeft(x15 ^ (x3 += x7), 8);
      x7 = rotateLeft(x7 ^ (x11 += x15), 7);
      x15 = rotateLeft(x15 ^ (x0 += x5), 16);
      x5 = rotateLeft(x5 ^ (x10 += x15), 12);
      x15 = rotateLeft(x15 ^ (x0 += x5), 8);
      x5 = rotateLeft(x5 ^ (x10 += x15), 7);
      x12 = rotateLeft(x12 ^ (x1 += x6), 16);
      x6 = rotateLeft(x6 ^ (x11 += x12), 12);
      x12 = rotateLeft(x12 ^ (x1 += x6), 8);
      x6 = rotateLeft(x6 ^ (x11 += x12), 7);
      x13 = rotateLeft(x13 ^ (x2 += x7), 16);
      x7 = rotateLeft(x7 ^ (x8 += x13), 12);
      x13 = rotateLeft(x13 ^ (x2 += x7), 8);
      x7 = rotateLeft(x7 ^ (x8 += x13), 7);
      x14 = rotateLeft(x14 ^ (x3 += x4), 16);
      x4 = rotateLeft(x4 ^ (x9 += x14), 12);
      x14 = rotateLeft(x14 ^ (x3 += x4), 8);
      x4 = rotateLeft(x4 ^ (x9 += x14), 7);
    }
    s[0] = x0; s[1] = x1; s[2] = x2; s[3] = x3;
    s[4] = x4; s[5] = x5; s[6] = x6; s[7] = x7;
    s[8] = x8; s[9] = x9; s[10] = x10; s[11] = x11;
    s[12] = x12; s[13] = x13; s[14] = x14; s[15] = x15;
    return x0;
  }

  public int operations() {
    return ROUNDS;
  }

  public static Workload create() {
    return new ChaCha();
  }
}
