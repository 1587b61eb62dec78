package numeric;

import harness.Dice;
import harness.Workload;

/**
 * CRC-32 by a table. An operation is one byte.
 *
 * Sets: integer
 */
public final class Crc extends Workload {
  private final int[] table = new int[256];
  private final byte[] bytes = new byte[4096];
  private int last;

  private Crc() {
    for (int i = 0; i < table.length; i++) {
      int bits = i;
      for (int step = 0; step < 8; step++) bits = (bits >>> 1) ^ (-(bits & 1) & 0xedb88320);
      table[i] = bits;
    }
    Dice dice = new Dice();
    for (int i = 0; i < bytes.length; i++) bytes[i] = (byte) dice.below(256);
  }

  public int batch() {
    int crc = last;
    for (byte next : bytes) crc = table[(crc ^ next) & 0xff] ^ (crc >>> 8);
    return last = crc;
  }

  public int operations() {
    return bytes.length;
  }

  public static Workload create() {
    return new Crc();
  }
}
