package bytecodes;

import harness.Log;

public final class Initialisers {
  static final Log LOG = new Log();

  static int note(String what) {
    LOG.line("initialising", what);
    return what.length();
  }

  interface Bare { int BARE = note("Bare"); }
  interface Upper { int UPPER = note("Upper"); default void up() {} }
  interface Lower extends Upper, Bare { int LOWER = note("Lower"); default void down() {} }
  interface Alone extends Upper { int ALONE = note("Alone"); }
  static class Parent { static int inherited = note("Parent"); static void call() {} }
  static class Middle extends Parent {}
  static class Child extends Middle implements Lower { static int own = note("Child"); }
  static class Untouched { static final int CONSTANT = 5; static { note("Untouched"); } }
  static class Written { static int value = note("Written"); }
  static class Made { static { note("Made"); } Made(int unused) {} }
  static class Late { static final long VALUE = note("Late"); static final int[] TABLE = {1, 2}; }

  // Each sees the other's field as it is at that moment, final or not.
  static class Egg { static final int SIZE = Hen.size() + 1; static int size() { return SIZE; } }
  static class Hen { static final int SIZE = Egg.size() + 10; static int size() { return SIZE; } }

  static class Throws { static int value = 1 / (note("Throws") - 6); }
  static class Heir extends Throws { static int own = note("Heir"); }
  static class Fatal { static int value = fail(); static int fail() { throw new AssertionError(); } }

  // The subclass is done before its superclass fails.
  static class Doomed { static int value = 1; static { Early.touch(); Fatal.fail(); } }
  static class Early extends Doomed { static void touch() {} static int get() { return value; } }

  public static Log run() {
    LOG.line("unrelated uses", new Untouched[1].length + Untouched.CONSTANT + Untouched.class.getName());
    LOG.line("a test", (Object) LOG instanceof Untouched);
    LOG.line("an interface alone", Alone.ALONE);
    LOG.line("an inherited field", Child.inherited);
    Child.call();
    LOG.line("the class", Child.own);
    LOG.line("an inherited constant", Child.BARE);
    Written.value = note("the stored value");
    LOG.line("stored", Written.value);
    new Made(note("the argument"));
    LOG.line("a cycle", Egg.SIZE + " " + Hen.SIZE + " " + Egg.size());

    long sum = 0;
    for (int i = 0; i < 6000; i++) {
      if (i == 5900) note("nothing yet");
      if (i > 5900) sum += Late.VALUE + Late.TABLE[i & 1];
    }
    LOG.line("first used in a hot loop", sum);

    LOG.attempt("failure", 6, new Log.Action() {
      @Override public long run(int choice) {
        return choice < 2 ? Heir.own : choice == 2 ? Throws.value : Fatal.value;
      }
    });
    LOG.attempt("failed superclass", 2, new Log.Action() {
      @Override public long run(int choice) { return choice == 0 ? Doomed.value : Early.get(); }
    });
    return LOG;
  }
}
