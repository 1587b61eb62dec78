package bytecodes.other;

import bytecodes.Base;

public class Stranger extends Base {
  // It cannot see the method of that name in Base, so it does not override it.
  int hidden() { return 3; }

  public int callOwn() { return hidden(); }

  public static class Through extends Base.Widened {
    @Override public int hidden() { return 4; }
  }
}
