package harness;

/** A fixed sequence of numbers. java.util.Random needs Unsafe. */
public final class Dice {
  private long state = 1;

  public int roll(int sides) {
    state = state * 6364136223846793005L + 1442695040888963407L;
    return (int) (state >>> 33) % sides;
  }
}
