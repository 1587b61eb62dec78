package numeric;

import harness.Workload;

/**
 * Heat spreads round a ring of 20 floats, all live. An operation is one step.
 *
 * Sets: high-pressure
 */
public final class Diffusion extends Workload {
  private static final int STEPS = 250;

  private final double[] ring = new double[20];

  public int batch() {
    double[] r = ring;
    double x0 = r[0], x1 = r[1], x2 = r[2], x3 = r[3];
    double x4 = r[4], x5 = r[5], x6 = r[6], x7 = r[7];
    double x8 = r[8], x9 = r[9], x10 = r[10], x11 = r[11];
    double x12 = r[12], x13 = r[13], x14 = r[14], x15 = r[15];
    double x16 = r[16], x17 = r[17], x18 = r[18], x19 = r[19];
    for (int step = 0; step < STEPS; step++) {
      x0 = 0.49 * (x19 + x1) + step; x2 = 0.49 * (x1 + x3);
      x4 = 0.49 * (x3 + x5); x6 = 0.49 * (x5 + x7);
      x8 = 0.49 * (x7 + x9); x10 = 0.49 * (x9 + x11);
      x12 = 0.49 * (x11 + x13); x14 = 0.49 * (x13 + x15);
      x16 = 0.49 * (x15 + x17); x18 = 0.49 * (x17 + x19);
      x1 = 0.49 * (x0 + x2); x3 = 0.49 * (x2 + x4);
      x5 = 0.49 * (x4 + x6); x7 = 0.49 * (x6 + x8);
      x9 = 0.49 * (x8 + x10); x11 = 0.49 * (x10 + x12);
      x13 = 0.49 * (x12 + x14); x15 = 0.49 * (x14 + x16);
      x17 = 0.49 * (x16 + x18); x19 = 0.49 * (x18 + x0);
    }
    r[0] = x0; r[1] = x1; r[2] = x2; r[3] = x3;
    r[4] = x4; r[5] = x5; r[6] = x6; r[7] = x7;
    r[8] = x8; r[9] = x9; r[10] = x10; r[11] = x11;
    r[12] = x12; r[13] = x13; r[14] = x14; r[15] = x15;
    r[16] = x16; r[17] = x17; r[18] = x18; r[19] = x19;
    return (int) (1000 * x10);
  }

  public int operations() {
    return STEPS;
  }

  public static Workload create() {
    return new Diffusion();
  }
}
