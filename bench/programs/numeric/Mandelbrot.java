package numeric;

import harness.Workload;

/**
 * Iterates a grid of the Mandelbrot set. An operation is one point.
 *
 * Sets: float
 */
public final class Mandelbrot extends Workload {
  private static final int SIDE = 16;

  public int batch() {
    int steps = 0;
    for (int row = 0; row < SIDE; row++) {
      for (int column = 0; column < SIDE; column++) {
        double real = 2.5 * column / SIDE - 2;
        double imaginary = 2.0 * row / SIDE - 1;
        double x = 0;
        double y = 0;
        for (int step = 0; step < 50 && x * x + y * y < 4; step++, steps++) {
          double next = x * x - y * y + real;
          y = 2 * x * y + imaginary;
          x = next;
        }
      }
    }
    return steps;
  }

  public int operations() {
    return SIDE * SIDE;
  }

  public static Workload create() {
    return new Mandelbrot();
  }
}
