package scope;

/** Each method leaves the scope only if its argument is true. No handler may see that. */
public final class Limits {
  static final class Missing { static int value = 1; }
  static final class Lazy { static final Runnable TASK = () -> {}; }

  static int lambda(boolean reach) {
    try {
      if (reach) ((Runnable) () -> {}).run();
    } catch (Throwable e) {
      return -1;
    }
    return 1;
  }

  static int inInitialiser(boolean reach) {
    try {
      if (reach) Lazy.TASK.run();
    } catch (Throwable e) {
      return -1;
    }
    return 1;
  }

  static int monitor(boolean reach) {
    if (reach) {
      synchronized (Limits.class) {
        return 2;
      }
    }
    return 1;
  }

  static int handled = 1;

  static int underHandler(boolean reach) {
    try {
      monitor(reach);
    } catch (Throwable e) {
      handled++;
    }
    return handled;
  }

  static int print(boolean reach) {
    if (reach) System.out.println();
    return 1;
  }

  static int thread(boolean reach) {
    if (reach) new Thread().start();
    return 1;
  }

  static int reflect(boolean reach) {
    return reach ? Limits.class.getDeclaredFields().length : 1;
  }

  static native int elsewhere();

  static int nativeCode(boolean reach) {
    return reach ? elsewhere() : 1;
  }

  static int missing(boolean reach) {
    return reach ? Missing.value : 1;
  }
}
