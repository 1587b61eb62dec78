package library;

import harness.Dice;
import harness.Log;
import java.util.Arrays;
import java.util.Base64;
import java.util.BitSet;
import java.util.IdentityHashMap;

/** More of the library that stays in scope, for its arithmetic and its loops. */
public final class Others {
  static void numbers(Log log) {
    for (double x = -3.25; x < 40; x += 0.73) {
      log.mix(StrictMath.pow(1.7, x) + StrictMath.exp(x) + StrictMath.cbrt(x) + StrictMath.hypot(x, 2));
      log.mix(Double.parseDouble(Double.toString(1 / x)));
    }
    log.mixed("functions");
  }

  static void primitiveSorts(Log log) {
    Dice dice = new Dice();
    int[] ints = new int[1200];
    double[] doubles = new double[300];
    byte[] bytes = new byte[300];
    BitSet bits = new BitSet();
    for (int i = 0; i < ints.length; i++) bits.flip(ints[i] = dice.roll(5000));
    for (int i = 0; i < bytes.length; i++) doubles[i] = (bytes[i] = (byte) ints[i]) / (double) (i % 5 - 2);
    log.line("base 64", Base64.getEncoder().encodeToString(Arrays.copyOf(bytes, 20)));
    Arrays.sort(ints);
    Arrays.sort(doubles);
    Arrays.sort(bytes);
    log.line("sorted", Arrays.hashCode(ints) + " " + Arrays.hashCode(doubles) + " " + Arrays.hashCode(bytes));
    log.line("bits", bits.cardinality() + " " + bits.get(100, 160));
  }

  public static Log run() {
    Log log = new Log();
    numbers(log);
    primitiveSorts(log);
    String text = "the quick brown fox".repeat(3).replace("quick", "sl\u014dw");
    log.line("text", Arrays.hashCode(text.split(" ")) + " " + text.lastIndexOf("own"));
    log.line("joined", text.concat("!").hashCode() + "a-b-c".replace("-", "--").concat("d"));
    IdentityHashMap<Object, Integer> identities = new IdentityHashMap<>();
    Object[] keys = new Object[200];
    for (int i = 0; i < keys.length; i++) identities.put(keys[i] = i % 2 == 0 ? new int[i] : new String(), i);
    for (Object key : keys) log.mix(identities.get(key));
    log.mixed("identities");
    return log;
  }
}
