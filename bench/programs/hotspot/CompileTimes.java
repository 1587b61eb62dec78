package hotspot;

import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedClass;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedMethod;
import jdk.jfr.consumer.RecordingFile;

/**
 * `CompileTimes COPIES BATCHES CLASS...` loads and warms that many copies of each workload. For
 * each, it prints the class and the nanoseconds of its kernel's last compile, whose code stays.
 */
public final class CompileTimes {
  public static void main(String[] arguments) throws Exception {
    URL[] classes = {Runner.class.getProtectionDomain().getCodeSource().getLocation()};
    Path events = Files.createTempFile("compilations", ".jfr");
    try (Recording recording = new Recording()) {
      recording.enable("jdk.Compilation").withoutThreshold();
      recording.start();
      for (int copy = 0; copy < Integer.parseInt(arguments[0]); copy++) {
        ClassLoader loader = new FreshKernels(classes);
        for (String name : List.of(arguments).subList(2, arguments.length)) {
          Runner.warm(Runner.create(loader.loadClass(name)), Integer.parseInt(arguments[1]));
        }
      }
      recording.stop();
      recording.dump(events);
      List<RecordedEvent> all = RecordingFile.readAllEvents(events);
      all.sort(Comparator.comparing(RecordedEvent::getStartTime));
      Map<Long, String> lastOfCopy = new HashMap<>();
      for (RecordedEvent event : all) {
        RecordedMethod method = event.getValue("method");
        if (!method.getName().equals("kernel") || event.getBoolean("isOsr")) continue;
        RecordedClass type = method.getType();
        lastOfCopy.put(type.getId(), type.getName() + " " + event.getDuration().toNanos());
      }
      lastOfCopy.values().forEach(System.out::println);
    } finally {
      Files.delete(events);
    }
  }

  private static final class FreshKernels extends URLClassLoader {
    FreshKernels(URL[] classes) {
      super(classes);
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
      if (!name.startsWith("kernels.")) return super.loadClass(name, resolve);
      Class<?> loaded = findLoadedClass(name);
      return loaded != null ? loaded : findClass(name);
    }
  }
}
