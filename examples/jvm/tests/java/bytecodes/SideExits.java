package bytecodes;

import harness.Log;

/** Code gets hot on one path. It then takes each of the others, from deep in inlined calls. */
public final class SideExits {
  static final class Box {
    long value;
    Box(long value) { this.value = value; }
  }

  static Box nobody;
  static int effects;

  static Box inner(Box box, int choice) {
    effects++;
    if (choice == 1) return new Box(box.value + 100);
    if (choice == 2) throw new IllegalStateException();
    if (choice == 3) box.value += nobody.value;
    return box;
  }

  static void noResult(Box box, long choice) {
    if (choice == 4L) box.value = -4;
  }

  static double middle(Box box, float scale, int choice) {
    noResult(box, choice);
    double value = scale * 2.0 + (7L + inner(box, choice).value);
    return choice == 5 ? -value : value;
  }

  // The box escapes only through an exit.
  static long outer(int choice) {
    Box box = new Box(choice);
    long result = effects + (long) (0.5 + middle(box, 1.5f, choice)) + box.value;
    try {
      if (choice == 6) result += nobody.value;
    } catch (NullPointerException e) {
      result += 600;
    }
    return result;
  }

  public static Log run() {
    Log log = new Log();
    log.attempt("exit", 7, new Log.Action() {
      @Override public long run(int choice) {
        long sum = 0;
        for (int i = 0; i <= 5200; i++) sum += outer(i / 5200 * choice);
        return sum;
      }
    });
    log.line("effects", effects);
    return log;
  }
}
