package bytecodes;

import harness.Log;

/**
 * Loops are optimised while their calls have one target. Then, with those frames still running, a
 * class that was never loaded brings another.
 */
public final class LateOverrides {
  static final int TRIPS = 6000;

  interface Source { int next(); default int bonus() { return 0; } }
  static class Only implements Source { @Override public int next() { return 1; } }
  static class Shape { int sides() { return 3; } }
  static class Red extends Shape {}
  static class Blue extends Shape {}

  // No other method names these classes, and these are not compiled before their first call.
  static Only newSource() {
    return new Only() {
      @Override public int next() { return 1000; }
      @Override public int bonus() { return 7; }
    };
  }

  static Shape newShape() {
    return new Red() { @Override int sides() { return 4000; } };
  }

  // A call under a handler is not inlined.
  static Object make(int choice) {
    try {
      return choice == 0 ? newSource() : newShape();
    } catch (IllegalStateException e) {
      return null;
    }
  }

  static long oneClass() {
    Only[] holder = {new Only()};
    Source source = holder[0];
    long sum = 0;
    for (int i = 0; i < TRIPS; i++) {
      if (i == TRIPS - 100) source = holder[0] = (Only) make(0);
      sum += source.next() + source.bonus() + holder[0].next();
    }
    return sum;
  }

  static long oneMethod() {
    Shape[] shapes = {new Shape(), new Red(), new Blue(), new Red()};
    long sum = 0;
    for (int i = 0; i < TRIPS; i++) {
      if (i == TRIPS - 100) shapes[1] = (Shape) make(1);
      sum += shapes[i & 3].sides() + (shapes[i & 3] instanceof Red ? 1 : 0);
    }
    return sum;
  }

  public static Log run() {
    Log log = new Log();
    log.line("one class", oneClass());
    log.line("one method", oneMethod());
    log.line("again", oneClass() + oneMethod());
    return log;
  }
}
