package harness;

/** The same pseudo-random numbers on every contender. */
public final class Dice {
  private int state = 1;

  public int below(int bound) {
    state = state * 1664525 + 1013904223;
    return (state >>> 8) % bound;
  }
}
