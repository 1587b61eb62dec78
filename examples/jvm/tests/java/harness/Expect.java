package harness;

import java.nio.file.Files;
import java.nio.file.Path;

/** `Expect FOLDER CLASS...` writes what each class's `run` gives to a file of that name. */
public final class Expect {
  public static void main(String[] arguments) throws Exception {
    Path folder = Files.createDirectories(Path.of(arguments[0]));
    for (int i = 1; i < arguments.length; i++) {
      Object result = Class.forName(arguments[i]).getMethod("run").invoke(null);
      Files.writeString(folder.resolve(arguments[i]), String.valueOf(result));
    }
  }
}
