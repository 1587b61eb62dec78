package bytecodes;

import harness.Log;

public final class Floats {
  static final double[] VALUES = {
    0.0, -0.0, 1.0, 2.0, -1.5, 2.5, 0.1, -0.49, 2147483647.5, -2147483649.0, 9.3e18, -9.3e18, 1e300,
    Double.MIN_VALUE, Float.MIN_VALUE, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Double.NaN
  };

  static void doubles(Log log, double a, double b) {
    double[] results = {a + b, a - b, a * b, a / b, a % b, Math.min(a, b), Math.max(a, b)};
    for (double result : results) log.mix(result);
    boolean[] orders = {
      a == b, a != b, a < b, a <= b, a > b, a >= b, !(a < b), !(a <= b), !(a > b), !(a >= b)
    };
    for (boolean order : orders) log.mix(order);
    log.mix(Double.compare(a, b));
  }

  static void floats(Log log, float a, float b) {
    float[] results = {a + b, a - b, a * b, a / b, a % b, Math.min(a, b), Math.max(a, b)};
    for (float result : results) log.mix(result);
    boolean[] orders = {
      a == b, a != b, a < b, a <= b, a > b, a >= b, !(a < b), !(a <= b), !(a > b), !(a >= b)
    };
    for (boolean order : orders) log.mix(order);
  }

  static void one(Log log, double d, float f) {
    double[] results = {
      -d, -f, (float) d, d + 0.0, f * 1f, f * 2f, f + 0f, d * 1.0, Math.abs(d), Math.abs(f),
      Math.sqrt(d), Math.floor(d), Math.ceil(d), Math.rint(d),
      Double.longBitsToDouble(Double.doubleToRawLongBits(d) ^ Long.MIN_VALUE),
      Float.intBitsToFloat(Float.floatToRawIntBits(f) ^ Integer.MIN_VALUE)
    };
    for (double result : results) log.mix(result);
    long[] whole = {(int) d, (long) d, (int) f, (long) f, (byte) d, (char) f, Math.round(d)};
    for (long result : whole) log.mix(result);
  }

  public static Log run() {
    Log log = new Log();
    for (double a : VALUES) {
      for (double b : VALUES) {
        doubles(log, a, b);
        floats(log, (float) a, (float) b);
      }
      one(log, a, (float) a);
      log.mixed(a + " and " + (float) a);
    }
    for (long whole : Integers.LONGS) {
      log.mix((double) whole);
      log.mix((float) whole);
      log.mix((double) (int) whole);
      log.mix((float) (int) whole);
    }
    log.mixed("from integers");
    return log;
  }
}
