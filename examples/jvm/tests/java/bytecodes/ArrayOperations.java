package bytecodes;

import harness.Log;
import java.lang.reflect.Array;
import java.util.Arrays;

public final class ArrayOperations {
  static final int[] EDGES = {-1, 0, 1, 3, 4, 5, Integer.MAX_VALUE, Integer.MIN_VALUE};

  static Object[] samples() {
    return new Object[] {
      null, "no array", new boolean[] {true, false, true, true}, new byte[] {-1, 2, 3, 4},
      new char[] {0xffff, 2, 3, 4}, new short[] {-1, 2, 3, 4}, new int[] {-1, 2, 3, 4},
      new long[] {-1, 2, 3, 4}, new float[] {-1, 2, 3, 4}, new double[] {-1, 2, 3, 4},
      new Object[] {"a", null, 3, "d"}, new String[] {"e", "f", null, "h"},
      new Comparable<?>[] {1, "j", 3, 4}
    };
  }

  static int hashOf(Object array) {
    return Arrays.deepHashCode(new Object[] {array});
  }

  static void elements(Log log, long n) {
    int size = 3 + ((int) n & 31);
    boolean[] z = new boolean[size];
    byte[] b = new byte[size];
    char[] c = new char[size];
    short[] s = new short[size];
    int[] i = new int[size];
    long[] l = new long[size];
    float[] f = new float[size];
    double[] d = new double[size];
    String[] o = new String[size];
    Arrays.fill(z, n > 0);
    Arrays.fill(b, 1, size, (byte) n);
    Arrays.fill(c, 1, size - 1, (char) n);
    Arrays.fill(s, (short) n);
    Arrays.fill(i, 2, size, (int) n);
    Arrays.fill(l, n);
    Arrays.fill(f, 0, 2, n);
    Arrays.fill(d, n);
    Arrays.fill(o, 1, 3, "x");
    z[1] ^= true;
    b[1] += 200;
    c[1] -= 200;
    s[1] *= 200;
    log.mix(b[1] + c[1] + s[1] + i[2] + l[2] + f[1] + d[1]);
    Object[] copies = {
      z.clone(), b.clone(), Arrays.copyOf(c, 2), Arrays.copyOf(s, 40), Arrays.copyOfRange(i, 1, 9),
      l.clone(), f.clone(), d.clone(), o.clone(), Arrays.copyOf(o, 2), Arrays.copyOf(o, 40),
      Arrays.copyOf(o, 4, Object[].class), Arrays.copyOfRange(o, 1, 5)
    };
    for (Object copy : copies) log.mix(hashOf(copy) + copy.getClass().getName().hashCode());
    log.mix(Arrays.equals(l, l.clone()));
    log.mix(Arrays.mismatch(s, Arrays.copyOf(s, 40)));
  }

  // Arrays of each type that differ only at `place`, whole and from an offset.
  static void mismatches(Log log, int place) {
    int n = 12;
    boolean[] z = new boolean[n];
    byte[] b = new byte[n];
    char[] c = new char[n];
    short[] s = new short[n];
    int[] i = new int[n];
    long[] l = new long[n];
    float[] f = new float[n];
    double[] d = new double[n];
    z[place] = true;
    d[place] = f[place] = l[place] = i[place] = s[place] = b[place] = 1;
    c[place] = 1;
    int[] found = {
      Arrays.mismatch(z, new boolean[n]), Arrays.mismatch(z, 2, n, new boolean[n], 1, n),
      Arrays.mismatch(b, new byte[n]), Arrays.mismatch(b, 2, n, new byte[n], 1, n),
      Arrays.mismatch(c, new char[n]), Arrays.mismatch(c, 2, n, new char[n], 1, n),
      Arrays.mismatch(s, new short[n]), Arrays.mismatch(s, 2, n, new short[n], 1, n),
      Arrays.mismatch(i, new int[n]), Arrays.mismatch(i, 2, n, new int[n], 1, n),
      Arrays.mismatch(l, new long[n]), Arrays.mismatch(new long[n], 1, n, l, 2, n),
      Arrays.mismatch(f, new float[n]), Arrays.mismatch(f, 2, n, new float[n], 1, n),
      Arrays.mismatch(d, new double[n]), Arrays.mismatch(d, 2, n, new double[n], 1, n),
      Arrays.compare(new double[] {1, Double.NaN, 0.0}, new double[] {1, -(0.0 / d[place] / 0.0), -0.0})
    };
    log.line("mismatch", Arrays.toString(found));
  }

  static void copyBetween(Log log, Object source, int from, Object target, int to, int count) {
    try {
      System.arraycopy(source, from, target, to, count);
    } catch (RuntimeException e) {
      log.mix(e.getClass().getName().hashCode());
    }
    log.mix(hashOf(target));
  }

  static void ranges(Log log, int a, int b) {
    for (int choice = 0; choice < 6; choice++) {
      int[] ints = {1, 2, 3, 4};
      Object[] objects = {"a", "b", 3, "d"};
      Object[] strings = new String[4];
      try {
        range(choice, ints, objects, strings, a, b);
      } catch (RuntimeException e) {
        log.mix(e.getClass().getName().hashCode());
      }
      log.mix(hashOf(new Object[] {ints, objects, strings}));
    }
  }

  static void range(int choice, int[] ints, Object[] objects, Object[] strings, int a, int b) {
    switch (choice) {
      case 0 -> System.arraycopy(ints, a, ints, 1, b);
      case 1 -> System.arraycopy(objects, 1, objects, a, b);
      case 2 -> System.arraycopy(objects, a, strings, 0, b);
      case 3 -> Arrays.fill(ints, a, b, 9);
      case 4 -> Arrays.fill(strings, a, b, "fits");
      default -> Arrays.fill(strings, a, b, 9);
    }
  }

  static void store(Object[] array, int index, Object element) {
    array[index] = element;
  }

  static long sizes(int choice, int zero) {
    return switch (choice) {
      case 0 -> new int[zero - 1].length;
      case 1 -> new String[zero - 1].length;
      case 2 -> new int[zero][zero - 1].length;
      case 3 -> new int[2][zero][3][1].length;
      case 4 -> hashOf(new long[2][3][4]);
      case 5 -> hashOf(new String[2][3][]);
      case 6 -> Arrays.copyOf(new String[1], zero - 1).length;
      case 7 -> Arrays.copyOf((String[]) null, zero - 1).length;
      case 8 -> Arrays.copyOf(new Object[] {1}, 1, String[].class).length;
      case 9 -> ((char[]) Array.newInstance(char.class, 3)).length;
      case 10 -> ((Log[][]) Array.newInstance(Log[].class, 2)).length;
      case 11 -> hashOf(Array.newInstance(void.class, 1));
      case 12 -> hashOf(Array.newInstance(Log.class, zero - 1));
      case 13 -> hashOf(Array.newInstance(null, 1));
      case 14 -> ((int[]) null).clone().length;
      default -> new byte[2][2][2][1].getClass().getName().hashCode();
    };
  }

  public static Log run() {
    Log log = new Log();
    for (long n : Integers.LONGS) elements(log, n);
    log.mixed("elements");
    for (int place : new int[] {0, 1, 5, 11}) mismatches(log, place);

    Object[] sources = samples();
    for (int source = 0; source < sources.length; source++) {
      for (Object target : samples()) copyBetween(log, sources[source], 0, target, 1, 3);
      for (Object target : samples()) copyBetween(log, sources[source], 2, target, 0, 3);
      log.mixed("copy from " + source);
    }
    for (int a : EDGES) {
      for (int b : EDGES) ranges(log, a, b);
      log.mixed("range from " + a);
    }

    Object[][] arrays = {null, new Object[1], new String[1], new Number[1], new Comparable<?>[1], new int[1][], new Object[1][]};
    Object[] values = {null, "text", 1, new Object(), new int[0], new String[0]};
    for (Object[] array : arrays) {
      log.attempt("store", 2 * values.length, new Log.Action() {
        @Override public long run(int choice) {
          store(array, choice & 1, values[choice / 2]);
          return array[0] == values[choice / 2] ? 1 : 0;
        }
      });
    }
    log.attempt("sizes", 16, new Log.Action() {
      @Override public long run(int choice) { return sizes(choice, 0); }
    });
    return log;
  }
}
