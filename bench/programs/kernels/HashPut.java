package kernels;

import harness.Workload;
import kernels.Data.Box;
import kernels.Data.Entry;
import kernels.Data.Keys;

/**
 * An update in a table of 1,023 keys in 512 chains.
 *
 * Sets: tuned
 */
public final class HashPut extends Workload {
  private final Entry[] chains;
  private final Box box = new Box(-7);
  private final Keys keys;

  private HashPut(int size, int keyCount) {
    chains = filledTable(size);
    keys = new Keys(keyCount, size);
  }

  /** The size is one less than a power of two. */
  static Entry[] filledTable(int size) {
    Entry[] table = new Entry[(size + 1) / 2];
    for (int key = 0; key < size; key++) kernel(table, key, new Box(key));
    return table;
  }

  static void kernel(Entry[] table, int key, Box value) {
    int index = Entry.bucket(table, key);
    for (Entry entry = table[index]; entry != null; entry = entry.next) {
      if (entry.key == key) {
        entry.value = value;
        return;
      }
    }
    Entry added = new Entry();
    added.key = key;
    added.value = value;
    added.next = table[index];
    table[index] = added;
  }

  public int batch() {
    Entry[] table = chains;
    Box value = box;
    int[] all = keys.all;
    int first = keys.advance();
    for (int i = first; i < first + Keys.BATCH; i++) kernel(table, all[i], value);
    return table[0].value.value;
  }

  public int digest() {
    int hash = 0;
    for (Entry entry : chains) {
      for (; entry != null; entry = entry.next) hash = 31 * hash + entry.value.value;
    }
    return hash;
  }

  public int operations() {
    return Keys.BATCH;
  }

  public static Workload create() {
    return new HashPut(1023, Keys.MANY);
  }

  static int check() {
    HashPut small = new HashPut(31, Keys.BATCH);
    return 31 * small.batch() + small.digest();
  }
}
