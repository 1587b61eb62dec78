package hotspot;

import java.lang.reflect.Method;

/** Prints the name of each kernel that is given, and the result of its `check` method. */
public final class Check {
  public static void main(String[] names) throws ReflectiveOperationException {
    for (String name : names) {
      Method check = Class.forName(name).getDeclaredMethod("check");
      check.setAccessible(true);
      System.out.println(name + " " + check.invoke(null));
    }
  }
}
