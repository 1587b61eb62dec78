package numeric;

import harness.Dice;
import harness.Workload;

/**
 * The edit distance of two strings of 80 letters. An operation is one cell of the table.
 *
 * Sets: integer
 */
public final class EditDistance extends Workload {
  private final char[] left = new char[80];
  private final char[] right = new char[80];
  private final int[] costs = new int[right.length + 1];

  private EditDistance() {
    Dice dice = new Dice();
    for (int i = 0; i < left.length; i++) left[i] = (char) dice.below(5);
    for (int i = 0; i < right.length; i++) right[i] = (char) dice.below(5);
  }

  public int batch() {
    int[] row = costs;
    for (int j = 0; j < row.length; j++) row[j] = j;
    for (char letter : left) {
      int diagonal = row[0]++;
      for (int j = 1; j < row.length; j++) {
        int replaced = diagonal + (letter == right[j - 1] ? 0 : 1);
        diagonal = row[j];
        row[j] = Math.min(replaced, Math.min(diagonal, row[j - 1]) + 1);
      }
    }
    return row[row.length - 1];
  }

  public int operations() {
    return left.length * right.length;
  }

  public static Workload create() {
    return new EditDistance();
  }
}
