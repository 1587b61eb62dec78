package kernels;

import harness.Workload;
import kernels.Data.Keys;

/**
 * Unlinks a random link from a ring of 1,023, and moves it to the front.
 *
 * Sets: tuned store-dense
 */
public final class LruTouch extends Workload {
  static final class Link {
    Link previous, next;
    int value;
  }

  private final Link ring = new Link();
  private final Link[] links;
  private final Keys keys;

  private LruTouch(int size, int keyCount) {
    links = new Link[size];
    Link last = ring;
    for (int i = 0; i < size; i++) {
      Link link = links[i] = new Link();
      link.value = i;
      link.previous = last;
      last = last.next = link;
    }
    last.next = ring;
    ring.previous = last;
    keys = new Keys(keyCount, size);
  }

  static void kernel(Link head, Link link) {
    Link left = link.previous;
    Link right = link.next;
    left.next = right;
    right.previous = left;
    Link newest = head.next;
    link.next = newest;
    link.previous = head;
    newest.previous = link;
    head.next = link;
  }

  public int batch() {
    Link head = ring;
    Link[] byKey = links;
    int[] all = keys.all;
    int first = keys.advance();
    for (int i = first; i < first + Keys.BATCH; i++) kernel(head, byKey[all[i]]);
    return head.previous.value;
  }

  public int digest() {
    int hash = 0;
    for (Link link = ring.next; link != ring; link = link.next) {
      hash = 31 * hash + link.value - 3 * link.previous.value;
    }
    return hash;
  }

  public int operations() {
    return Keys.BATCH;
  }

  public static Workload create() {
    return new LruTouch(1023, Keys.MANY);
  }

  static int check() {
    LruTouch small = new LruTouch(31, Keys.BATCH);
    return 31 * small.batch() + small.digest();
  }
}
