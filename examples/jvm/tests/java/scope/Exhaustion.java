package scope;

/** Handlers that are the first to need something, with no stack or heap left. Each gives 7. */
public final class Exhaustion {
  static Object held;

  static int firstException() {
    try {
      return firstException();
    } catch (StackOverflowError e) {
      held = new RuntimeException();
      return 7;
    }
  }

  static int firstBox() {
    try {
      return firstBox();
    } catch (StackOverflowError e) {
      return Integer.valueOf(7);
    }
  }

  static void recurse() { recurse(); }

  static int twoOverflows() {
    try (AutoCloseable resource = new AutoCloseable() { @Override public void close() { recurse(); } }) {
      recurse();
    } catch (StackOverflowError e) {
      return 7;
    } catch (Exception e) {
      return -1;
    }
    return 0;
  }

  static int release() {
    held = null;
    return "release".length();
  }

  static int firstConstant() {
    try {
      while (true) held = new Object[] {held};
    } catch (OutOfMemoryError e) {
      return release();
    }
  }
}
