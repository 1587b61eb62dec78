package numeric;

import harness.Dice;
import harness.Workload;

/**
 * One step of 32 bodies under gravity. An operation is one pair.
 *
 * Sets: float
 */
public final class Bodies extends Workload {
  private static final int COUNT = 32;
  private static final double STEP = 0.001;

  // Each has three coordinates for a body.
  private final double[] places = new double[3 * COUNT];
  private final double[] speeds = new double[3 * COUNT];

  private Bodies() {
    Dice dice = new Dice();
    for (int i = 0; i < places.length; i++) places[i] = dice.below(1000) / 100.0;
  }

  public int batch() {
    double[] place = places;
    double[] speed = speeds;
    for (int i = 0; i < place.length; i += 3) {
      for (int j = i + 3; j < place.length; j += 3) {
        double x = place[i] - place[j];
        double y = place[i + 1] - place[j + 1];
        double z = place[i + 2] - place[j + 2];
        double squared = x * x + y * y + z * z + 0.01;
        double pull = STEP / (squared * Math.sqrt(squared));
        speed[i] -= x * pull;
        speed[i + 1] -= y * pull;
        speed[i + 2] -= z * pull;
        speed[j] += x * pull;
        speed[j + 1] += y * pull;
        speed[j + 2] += z * pull;
      }
    }
    for (int i = 0; i < place.length; i++) place[i] += STEP * speed[i];
    return (int) (1e6 * place[0]);
  }

  public int operations() {
    return COUNT * (COUNT - 1) / 2;
  }

  public static Workload create() {
    return new Bodies();
  }
}
