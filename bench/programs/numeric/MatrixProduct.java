package numeric;

import harness.Dice;
import harness.Workload;

/**
 * Multiplies two matrices of 24 by 24. An operation is one multiplication and addition.
 *
 * Sets: float
 */
public final class MatrixProduct extends Workload {
  private final int order;
  private final double[] left, right, product;

  private MatrixProduct() {
    order = 24;
    left = new double[order * order];
    right = new double[order * order];
    product = new double[order * order];
    Dice dice = new Dice();
    for (int i = 0; i < left.length; i++) {
      left[i] = dice.below(1000) / 7.0;
      right[i] = dice.below(1000) / 3.0;
    }
  }

  public int batch() {
    int n = order;
    double total = 0;
    for (int i = 0; i < n; i++) {
      for (int j = 0; j < n; j++) {
        double sum = 0;
        for (int k = 0; k < n; k++) sum += left[i * n + k] * right[k * n + j];
        product[i * n + j] = sum;
        total += sum;
      }
    }
    return (int) total;
  }

  public int operations() {
    return order * order * order;
  }

  public static Workload create() {
    return new MatrixProduct();
  }
}
