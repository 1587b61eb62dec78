package bytecodes;

import bytecodes.other.Stranger;
import harness.Log;
import java.io.Serializable;

public final class Objects {
  static class Fields implements Cloneable {
    static boolean sz; static byte sb; static char sc; static short ss; static int si;
    static long sl; static float sf; static double sd; static Object so;
    boolean z; long l; byte b; Object o; char c; double d; short s; float f; int i;

    void set(long n) {
      z = sz = n > 0;
      b = sb = (byte) n;
      c = sc = (char) n;
      s = ss = (short) n;
      i = si = (int) n;
      l = sl = n;
      f = sf = n;
      d = sd = n;
      o = so = Long.valueOf(n);
    }

    void mixInto(Log log) {
      for (long n : new long[] {b, sb, c, sc, s, ss, i, si, l, sl}) log.mix(n);
      for (double n : new double[] {f, sf, d, sd}) log.mix(n);
      log.mix(z && sz);
      log.mix(o == so);
    }

    Fields copy() throws CloneNotSupportedException { return (Fields) clone(); }
  }

  static final class Shadow extends Fields { byte b = 5; Object o = "own"; }

  static final class Unique {
    Object copy() throws CloneNotSupportedException { return clone(); }
  }

  interface Named {
    default int name() { return secret(); }
    private int secret() { return 1; }
    static int none() { return -1; }
  }
  interface Left extends Named { @Override default int name() { return 2; } }
  interface Right extends Named {}
  interface Again extends Named { @Override int name(); }
  static class Plain implements Named {}
  static class Diamond implements Right, Left {}
  static class Concrete { public int name() { return 3; } }
  static class ClassWins extends Concrete implements Left {}
  static class Chooses extends Plain implements Left {
    @Override public int name() { return 10 * Left.super.name() + 4; }
  }
  abstract static class Inherits implements Again { int twice() { return 2 * name(); } }
  static final class Finishes extends Inherits { @Override public int name() { return 5; } }
  static class Skips extends Chooses {}
  static final class Calls extends Skips { @Override public int name() { return super.name() + 100; } }
  static final class Returns extends Stranger { int hidden() { return 6; } }
  record Point(int x, long y) {}

  private int mine = 7;
  private int mine() { return mine++; }
  final class Inner { int peek() { return mine() + mine; } }

  static int kinds(Object o) {
    boolean[] answers = {
      o instanceof Object, o instanceof Named, o instanceof Left, o instanceof Plain,
      o instanceof Calls, o instanceof Cloneable, o instanceof Serializable, o instanceof Object[],
      o instanceof Named[], o instanceof Plain[], o instanceof Object[][], o instanceof int[],
      o instanceof byte[], o instanceof boolean[], o instanceof int[][], o instanceof Cloneable[],
      o instanceof CharSequence[], !(o instanceof Comparable)
    };
    int bits = 0;
    for (boolean answer : answers) bits = 2 * bits + (answer ? 1 : 0);
    return bits;
  }

  static int casts(Object o) {
    int bits = 0;
    for (int choice = 0; choice < 6; choice++) {
      try {
        Object same = switch (choice) {
          case 0 -> (Named) o;
          case 1 -> (Plain) o;
          case 2 -> (String) o;
          case 3 -> (Object[]) o;
          case 4 -> (Named[]) o;
          default -> (int[]) o;
        };
        if (same == o) bits |= 1 << choice;
      } catch (ClassCastException e) {
        bits |= 64 << choice;
      }
    }
    return bits;
  }

  static void identities(Log log) throws CloneNotSupportedException {
    Object[] objects = {new Object(), new Fields(), new int[3], new Object[0], "text", int.class};
    int[] hashes = new int[objects.length];
    for (int i = 0; i < hashes.length; i++) hashes[i] = System.identityHashCode(objects[i]);
    for (int i = 0; i < 50; i++) Fields.so = new long[i];
    for (int i = 0; i < hashes.length; i++) {
      log.line("hash stays", hashes[i] == System.identityHashCode(objects[i]));
      log.line("is the hash code", hashes[i] == objects[i].hashCode());
    }
    log.line("of null", System.identityHashCode(null));
    log.line("length", ((int[]) objects[2]).length);
    log.line("a clone's own", ((Fields) objects[1]).copy().hashCode() != hashes[1]);
    log.line("interned", objects[4] == Constants.text());
    log.line("not interned", new String("text") == Constants.text());
    log.line("characters", "\0\u00e9".hashCode() + " " + "\u20ac\ud83d\ude00x".hashCode());
    log.line("mirrors", objects[2].getClass() == int[].class && int[].class.getComponentType() == objects[5]);
  }

  static final class Constants { static String text() { return "text"; } }

  public static Log run() throws CloneNotSupportedException {
    Log log = new Log();
    Shadow shadow = new Shadow();
    shadow.mixInto(log);
    for (long n : Integers.LONGS) {
      shadow.set(n);
      shadow.copy().mixInto(log);
    }
    log.mixed("fields");
    log.line("shadowed", shadow.b + " " + shadow.o + " " + ((Shadow) shadow.copy()).o);
    log.attempt("clone", 1, new Log.Action() {
      @Override public long run(int choice) throws Throwable { return new Unique().copy().hashCode(); }
    });

    Named[] named = {new Plain(), new Diamond(), new ClassWins(), new Chooses(), new Finishes(), new Calls()};
    Base[] bases = {new Base(), new Base.Widened(), new Stranger(), new Stranger.Through(), new Returns()};
    for (Named one : named) log.line("name", one.name());
    for (Base one : bases) log.line("hidden", one.callHidden());
    log.line("own", new Returns().callOwn());
    log.line("others", Named.none() + " " + new Finishes().twice() + " " + new Point(1, 2).y());
    log.line("nest", new Objects().new Inner().peek());

    Object[] samples = {
      null, new Object(), "text", named[0], named[1], named[5], named, bases, new Calls[0],
      new String[0], new int[0], new byte[0], new boolean[0], new int[0][], new Plain[0][]
    };
    for (Object sample : samples) {
      log.line(sample == null ? "null" : sample.getClass().getName(), kinds(sample) + " " + casts(sample));
    }
    identities(log);
    return log;
  }
}
