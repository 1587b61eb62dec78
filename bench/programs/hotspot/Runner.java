package hotspot;

import harness.Workload;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * `Runner SEED PHASE STATE_OFFSET CLASS...` serves the requests that bench/driver/race.py
 * describes. The phase is one of GcState's.
 */
public final class Runner {
  private static final int MOST_PADDING = 4096;
  private static final int WARMING_BATCHES = 2;

  private static final List<Object> KEPT = new ArrayList<>();

  public static void main(String[] arguments) throws Exception {
    Random random = new Random(Long.parseLong(arguments[0]));
    GcState state = new GcState(arguments[1], Integer.parseInt(arguments[2]));
    Map<String, Workload> workloads = new HashMap<>();
    for (String name : List.of(arguments).subList(3, arguments.length)) {
      KEPT.add(new byte[random.nextInt(MOST_PADDING)]);
      workloads.put(name, create(Class.forName(name)));
    }
    if (state.isActive()) KEPT.add(GcState.ballast());

    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) {
      String[] words = line.split(" ");
      Workload workload = workloads.get(words[1]);
      System.out.println(
          switch (words[0]) {
            case "warm" ->
                List.of(warm(workload, Integer.parseInt(words[2])), workload.operations());
            case "time" ->
                time(workload, Integer.parseInt(words[2]), Integer.parseInt(words[3]), state);
            case "digest" -> List.of(workload.digest());
            default -> throw new IllegalArgumentException(line);
          });
    }
  }

  static Workload create(Class<?> type) throws ReflectiveOperationException {
    return (Workload) type.getMethod("create").invoke(null);
  }

  static int warm(Workload workload, int batches) {
    int sum = 0;
    for (int done = 0; done < batches; done += WARMING_BATCHES) {
      sum += Workload.repeat(workload, WARMING_BATCHES);
    }
    return sum;
  }

  /** A round that does not end in the phase in which it began has no time. */
  private static List<Long> time(Workload workload, int batches, int rounds, GcState state) {
    List<Long> reply = new ArrayList<>();
    int sum = 0;
    for (int round = 0; round < rounds; round++) {
      state.await();
      long start = System.nanoTime();
      sum += Workload.repeat(workload, batches);
      long elapsed = System.nanoTime() - start;
      if (state.holds()) reply.add(elapsed);
    }
    reply.add(0, (long) sum);
    return reply;
  }
}
