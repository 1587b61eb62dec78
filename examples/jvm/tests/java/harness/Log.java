package harness;

/** What a test program has seen, as text for comparing. */
public final class Log {
  private final StringBuilder text = new StringBuilder();
  private long hash;

  /** Code that may throw. Lambdas would need invokedynamic. */
  public interface Action {
    long run(int choice) throws Throwable;
  }

  public void line(String label, Object value) {
    text.append(label).append(": ").append(value).append('\n');
  }

  public void mix(long value) {
    hash = (hash ^ value ^ (hash >>> 29)) * 0x9e3779b97f4a7c15L + 1;
  }

  public void mix(double value) {
    mix(Double.doubleToLongBits(value));
  }

  public void mix(boolean value) {
    mix(value ? 1 : 2);
  }

  public void mixAll(Iterable<?> values) {
    for (Object value : values) mix(value == null ? -1 : value.hashCode());
  }

  /** Writes a line for all that was mixed since the last. */
  public void mixed(String label) {
    line(label, hash);
    hash = 0;
  }

  /** Writes a line for each choice: the result, or the class of the exception. */
  public void attempt(String label, int choices, Action action) {
    for (int choice = 0; choice < choices; choice++) {
      text.append(label).append(' ').append(choice).append(": ");
      try {
        text.append(action.run(choice));
      } catch (Throwable thrown) {
        text.append(thrown.getClass().getName());
      }
      text.append('\n');
    }
  }

  @Override
  public String toString() {
    return text.toString();
  }
}
