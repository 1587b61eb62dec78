package harness;

/**
 * Work that every contender runs from the same class files. A subclass also has `public static
 * Workload create()`. No contender inlines `batch`, or a method that is named `kernel`.
 */
public abstract class Workload {
  /** Does some microseconds of work. The result depends only on how many batches came before. */
  public abstract int batch();

  /** How many a batch does. */
  public abstract int operations();

  /** A hash of whatever the batches change and do not return. */
  public int digest() {
    return 0;
  }

  /** What is timed. */
  public static int repeat(Workload workload, int batches) {
    int hash = 0;
    for (int i = 0; i < batches; i++) hash = 31 * hash + workload.batch();
    return hash;
  }
}
