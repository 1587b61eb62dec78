package bytecodes;

/** With the classes of package `other`, the rules for overriding a package-private method. */
public class Base {
  int hidden() { return 1; }

  public int callHidden() { return hidden(); }

  public static class Widened extends Base {
    @Override public int hidden() { return 2; }
  }
}
