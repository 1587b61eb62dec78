package bytecodes;

import harness.Log;
import java.util.Arrays;

public final class Exceptions {
  static final int FAULTS = 20;

  static class Custom extends Exception {
    final int code;
    Custom(int code) { this.code = code; }
  }

  static final class Resource implements AutoCloseable {
    @Override public void close() { throw new IllegalStateException(); }
  }

  static int[] ints = new int[2];
  static int[] none;
  static Exceptions nobody;
  static Comparable<String> nothing;
  static int zero;
  static int depth;
  long field;

  int virtual() { return 1; }
  private int direct() { return 1; }

  static long fault(int choice) throws Custom {
    switch (choice) {
      case 0: return nobody.field;
      case 1: return nobody.field = 1;
      case 2: return nobody.virtual();
      case 3: return nobody.direct();
      case 4: return nothing.compareTo("");
      case 5: return none.length;
      case 6: return none[-1];
      case 7: return ints[2];
      case 8: return ints[-1] = 1;
      case 9: return 1 / zero;
      case 10: return 1 % zero;
      case 11: return 1L / zero;
      case 12: return 1L % zero;
      case 13: throw null;
      case 14: throw new Custom(choice);
      case 15: return (Long) (Object) ints;
      case 16: return (none = new int[zero - 1]).length;
      case 17: Arrays.fill(none, 1); return 0;
      case 18: return Integer.divideUnsigned(1, zero);
      default: return 7;
    }
  }

  // The same faults under handlers of their own method, which must see its locals as they were.
  static long caughtHere(int choice) {
    long progress = 1;
    Object kept = new int[] {choice};
    try {
      try {
        progress = 2;
        switch (choice) {
          case 0: progress += nobody.field; break;
          case 1: nobody.field = progress = 3; break;
          case 2: progress += nobody.virtual(); break;
          case 3: progress += nobody.direct(); break;
          case 4: progress += nothing.compareTo(""); break;
          case 5: progress += none.length; break;
          case 6: progress += none[-1]; break;
          case 7: progress += ints[(int) progress++]; break;
          case 8: ints[-1] = (int) ++progress; break;
          case 9: progress = 1 / zero; break;
          case 10: progress = 1 % zero; break;
          case 11: progress /= zero; break;
          case 12: progress %= zero; break;
          case 13: throw null;
          case 14: throw new Custom(choice);
          case 15: progress = (Long) kept; break;
          case 16: kept = new int[zero - 1]; break;
          case 17: Arrays.fill(none, 1); break;
          case 18: progress = Integer.divideUnsigned(1, zero); break;
          default: progress = 4;
        }
        progress *= 10;
      } catch (NullPointerException | ArithmeticException e) {
        progress += e instanceof ArithmeticException ? 100 : 200;
      } catch (Custom e) {
        progress += 300 + e.code;
      } finally {
        progress += 1000;
      }
    } catch (IndexOutOfBoundsException e) {
      progress += 400;
    } catch (RuntimeException e) {
      progress += e.getClass().getName().length();
    }
    return 100 * progress + ((int[]) kept)[0];
  }

  // No handler on the way fits a trap, and every finally runs.
  static long through(int choice, int levels) throws Custom {
    if (levels == 0) return fault(choice);
    try {
      return through(choice, levels - 1) + 1;
    } catch (IllegalStateException e) {
      return -1;
    } finally {
      depth++;
    }
  }

  @SuppressWarnings("finally")
  static long exits(int choice) {
    int trips = 0;
    while (true) {
      try {
        if (++trips > 3) return trips;
        fault(choice);
        break;
      } catch (Custom e) {
        throw new IllegalArgumentException(e);
      } finally {
        if (choice == 0 && trips <= 3) continue;
        if (choice == 7) return -trips;
      }
    }
    return 100;
  }

  static long suppressed(int choice) {
    try (Resource resource = new Resource()) {
      return fault(choice);
    } catch (Exception e) {
      return e.getSuppressed().length;
    }
  }

  static int recurse(int n) { return recurse(n + 1) + 1; }

  static long exhaust(int choice) {
    if (choice == 0) return recurse(0);
    if (choice == 1) return (none = new int[Integer.MAX_VALUE - 8]).length;
    try {
      return choice == 2 ? recurse(0) : (none = new int[Integer.MAX_VALUE - 8]).length;
    } catch (StackOverflowError | OutOfMemoryError e) {
      return e instanceof OutOfMemoryError ? -1 : -2;
    }
  }

  public static Log run() {
    Log log = new Log();
    log.attempt("in a callee", FAULTS, new Log.Action() {
      @Override public long run(int choice) throws Custom { return fault(choice); }
    });
    log.attempt("in place", FAULTS, new Log.Action() {
      @Override public long run(int choice) { return caughtHere(choice); }
    });
    log.attempt("through frames", FAULTS, new Log.Action() {
      @Override public long run(int choice) throws Custom { return through(choice, 3); }
    });
    log.line("finally ran", depth);
    log.attempt("exits", FAULTS, new Log.Action() {
      @Override public long run(int choice) { return exits(choice); }
    });
    log.attempt("suppressed", FAULTS, new Log.Action() {
      @Override public long run(int choice) { return suppressed(choice); }
    });
    log.attempt("exhaust", 4, new Log.Action() {
      @Override public long run(int choice) { return exhaust(choice); }
    });
    return log;
  }
}
