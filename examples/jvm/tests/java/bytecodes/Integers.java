package bytecodes;

import harness.Log;

public final class Integers {
  static final int[] INTS = {
    0, 1, -1, 2, -7, 31, 32, 33, 64, 127, 128, -129, 0x8000, 0xffff, 0x12345678,
    Integer.MAX_VALUE, Integer.MIN_VALUE
  };
  static final long[] LONGS = {
    0, 1, -1, 3, -7, 63, 64, 65, 0x80000000L, 0xffffffffL, -0x80000001L, 0x123456789abcdef0L,
    (1L << 53) + 1, Long.MAX_VALUE, Long.MIN_VALUE
  };

  static void ints(Log log, int a, int b) {
    int[] results = {
      a + b, a - b, a * b, a & b, a | b, a ^ b, a << b, a >> b, a >>> b,
      b == 0 ? 0 : a / b, b == 0 ? 0 : a % b,
      a == b ? 1 : 0, a != b ? 1 : 0, a < b ? 1 : 0, a <= b ? 1 : 0, a > b ? 1 : 0, a >= b ? 1 : 0,
      Math.min(a, b), Math.max(a, b), Integer.rotateLeft(a, b), Integer.rotateRight(a, b),
      b == 0 ? 0 : Integer.divideUnsigned(a, b), b == 0 ? 0 : Integer.remainderUnsigned(a, b)
    };
    for (int result : results) log.mix(result);
  }

  static void oneInt(Log log, int a) {
    long[] results = {
      -a, ~a, (byte) a, (char) a, (short) a, (long) a, a / 7, a % 7, a / -8, a % 8, a / -1, a % -1,
      a / Integer.MIN_VALUE, a << 33, a >>> -1,
      a == 0 ? 1 : 0, a != 0 ? 1 : 0, a < 0 ? 1 : 0, a <= 0 ? 1 : 0, a > 0 ? 1 : 0, a >= 0 ? 1 : 0,
      Math.abs(a), Integer.bitCount(a), Integer.numberOfLeadingZeros(a),
      Integer.numberOfTrailingZeros(a), Integer.reverseBytes(a), Integer.highestOneBit(a)
    };
    for (long result : results) log.mix(result);
    a += 127;
    a -= 128;
    a += 32767;
    a -= 32768;
    log.mix(a);
  }

  static void longs(Log log, long a, long b) {
    long[] results = {
      a + b, a - b, a * b, a & b, a | b, a ^ b, a << b, a >> b, a >>> b,
      b == 0 ? 0 : a / b, b == 0 ? 0 : a % b,
      a == b ? 1 : 0, a != b ? 1 : 0, a < b ? 1 : 0, a <= b ? 1 : 0, a > b ? 1 : 0, a >= b ? 1 : 0,
      Math.min(a, b), Math.max(a, b), Math.multiplyHigh(a, b),
      Long.rotateLeft(a, (int) b), Long.rotateRight(a, (int) b),
      b == 0 ? 0 : Long.divideUnsigned(a, b), b == 0 ? 0 : Long.remainderUnsigned(a, b)
    };
    for (long result : results) log.mix(result);
  }

  static void oneLong(Log log, long a) {
    long[] results = {
      -a, ~a, (int) a, a / 10, a % 10, a / -1, a % -1, a / Long.MIN_VALUE, a << 65, a >> -1,
      Math.abs(a), Long.bitCount(a), Long.numberOfLeadingZeros(a), Long.numberOfTrailingZeros(a),
      Long.reverseBytes(a)
    };
    for (long result : results) log.mix(result);
  }

  static long exactly(int choice, long a, long b) {
    try {
      switch (choice) {
        case 0: return Math.addExact((int) a, (int) b);
        case 1: return Math.subtractExact((int) a, (int) b);
        case 2: return Math.multiplyExact((int) a, (int) b);
        case 3: return Math.addExact(a, b);
        case 4: return Math.subtractExact(a, b);
        case 5: return Math.multiplyExact(a, b);
        default: return Math.multiplyExact(a, (int) b);
      }
    } catch (ArithmeticException e) {
      return 42;
    }
  }

  public static Log run() {
    Log log = new Log();
    for (int a : INTS) {
      for (int b : INTS) ints(log, a, b);
      oneInt(log, a);
      log.mixed("int " + a);
    }
    for (long a : LONGS) {
      for (long b : LONGS) longs(log, a, b);
      oneLong(log, a);
      log.mixed("long " + a);
    }
    for (int choice = 0; choice < 7; choice++) {
      for (int a = 0; a < LONGS.length; a += 2) {
        for (int b = 0; b < LONGS.length; b += 2) log.mix(exactly(choice, LONGS[a], LONGS[b]));
      }
      log.mixed("exact " + choice);
    }
    return log;
  }
}
