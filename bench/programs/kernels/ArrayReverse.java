package kernels;

import harness.Workload;
import kernels.Data.Node;

/**
 * Reverses an array of 1,024 objects. An operation is one swap.
 *
 * Sets: tuned store-dense barrier-bound
 */
public final class ArrayReverse extends Workload {
  private final Object[] objects;

  private ArrayReverse(int size) {
    objects = new Object[size];
    for (int i = 0; i < size; i++) objects[i] = new Node(i);
  }

  static void kernel(Object[] array) {
    int size = array.length;
    for (int i = 0; i < size / 2; i++) {
      int mirror = size - 1 - i;
      Object held = array[i];
      array[i] = array[mirror];
      array[mirror] = held;
    }
  }

  public int batch() {
    kernel(objects);
    return ((Node) objects[0]).value;
  }

  public int digest() {
    int hash = 0;
    for (Object object : objects) hash = 31 * hash + ((Node) object).value;
    return hash;
  }

  public int operations() {
    return objects.length / 2;
  }

  public static Workload create() {
    return new ArrayReverse(1024);
  }

  static int check() {
    ArrayReverse small = new ArrayReverse(51);
    return 31 * small.batch() + small.digest();
  }
}
