package kernels;

import harness.Workload;
import kernels.Data.Box;
import kernels.Data.Entry;
import kernels.Data.Keys;

/**
 * A lookup in a table of 1,023 keys in 512 chains.
 *
 * Sets: tuned
 */
public final class HashGet extends Workload {
  private final Entry[] chains;
  private final Keys keys;

  private HashGet(int size, int keyCount) {
    chains = HashPut.filledTable(size);
    keys = new Keys(keyCount, size);
  }

  static Box kernel(Entry[] table, int key) {
    Entry entry = table[Entry.bucket(table, key)];
    for (; entry != null; entry = entry.next) {
      if (entry.key == key) return entry.value;
    }
    return null;
  }

  public int batch() {
    Entry[] table = chains;
    int[] all = keys.all;
    int first = keys.advance();
    int sum = 0;
    for (int i = first; i < first + Keys.BATCH; i++) sum += kernel(table, all[i]).value;
    return sum;
  }

  public int operations() {
    return Keys.BATCH;
  }

  public static Workload create() {
    return new HashGet(1023, Keys.MANY);
  }

  static int check() {
    HashGet small = new HashGet(31, Keys.BATCH);
    return small.batch();
  }
}
