package kernels;

import harness.Dice;
import harness.Workload;
import kernels.Data.Keys;

/**
 * Looks up a random word of 3 to 10 letters in a trie of 512 such words.
 *
 * Sets: fresh
 */
public final class TrieLookup extends Workload {
  private static final int LETTERS = 8;

  static final class Prefix {
    final Prefix[] longer = new Prefix[LETTERS];
    int word;
  }

  private final Prefix empty = new Prefix();
  private final byte[][] words;
  private final Keys keys;

  private TrieLookup(int size, int keyCount) {
    words = new byte[size][];
    Dice dice = new Dice();
    for (int i = 0; i < size; i++) {
      byte[] word = words[i] = new byte[3 + dice.below(8)];
      Prefix prefix = empty;
      for (int at = 0; at < word.length; at++) {
        int letter = dice.below(LETTERS);
        word[at] = (byte) ('a' + letter);
        if (prefix.longer[letter] == null) prefix.longer[letter] = new Prefix();
        prefix = prefix.longer[letter];
      }
      prefix.word = i;
    }
    keys = new Keys(keyCount, size);
  }

  static int kernel(Prefix prefix, byte[] word) {
    for (byte letter : word) {
      prefix = prefix.longer[letter - 'a'];
      if (prefix == null) return -1;
    }
    return prefix.word;
  }

  public int batch() {
    int[] all = keys.all;
    int first = keys.advance();
    int sum = 0;
    for (int i = first; i < first + Keys.BATCH; i++) sum += kernel(empty, words[all[i]]);
    return sum;
  }

  public int operations() {
    return Keys.BATCH;
  }

  public static Workload create() {
    return new TrieLookup(512, Keys.MANY);
  }

  static int check() {
    return new TrieLookup(8, Keys.BATCH).batch();
  }
}
