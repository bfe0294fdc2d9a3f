package io.katib4j.tune.internal.engine;

import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.FakeClock;
import io.katib4j.tune.internal.spec.AlgorithmSpec;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Limits;
import io.katib4j.tune.internal.spec.Resources;
import io.katib4j.tune.internal.spec.Study;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;

/** Studies and trials for tests. */
public final class Studies {
  public static final Goal LOSS = new Goal("loss", false, null, List.of(), Map.of());

  private Studies() {}

  public static Dimension range(String name, double min, double max) {
    return new Dimension(name, Dimension.Kind.DOUBLE, min, max, null, false, List.of());
  }

  public static Dimension integers(String name, int min, int max, int step) {
    return new Dimension(name, Dimension.Kind.INT, min, max, (double) step, false, List.of());
  }

  public static Dimension choice(String name, String... choices) {
    return Dimension.choice(name, List.of(choices), false);
  }

  /** Makes a study whose algorithm is written as its name, then {@code setting=value} words. */
  public static Study study(String algorithm, Dimension... dimensions) {
    List<String> words = List.of(algorithm.split(" "));
    Map<String, String> settings = new LinkedHashMap<>();
    words.stream()
        .skip(1)
        .map(word -> word.split("="))
        .forEach(pair -> settings.put(pair[0], pair[1]));
    return new Study(
        "s",
        List.of(dimensions),
        Map.of(),
        LOSS,
        new AlgorithmSpec(words.get(0), settings),
        new Budget(100_000, 1, null),
        new Limits(0, null),
        null,
        List.of(),
        new Resources(null, null, Map.of(), List.of()));
  }

  public static Study with(
      Study study, Goal goal, Long timeBudget, List<Map<String, String>> queued) {
    return new Study(
        study.name(),
        study.dimensions(),
        study.constants(),
        goal,
        study.algorithm(),
        study.budget().withTime(timeBudget),
        new Limits(0, null),
        null,
        queued,
        study.resources());
  }

  public static TrialRecord open(int number, Map<String, String> parameters) {
    return TrialRecord.open(number, "t" + number, TrialState.RUNNING, "", parameters, 1);
  }

  /** Makes a finished trial, which failed if the loss is NaN. */
  public static TrialRecord done(int number, Map<String, String> parameters, double loss) {
    return Judge.finish(
        open(number, parameters),
        LOSS,
        Double.isNaN(loss) ? "boom " + number : null,
        Map.of("loss", new MetricSummary(loss, loss, loss)),
        2);
  }

  /**
   * Runs one engine with {@code parallel} trials in flight, until the count or the space is used.
   */
  public static List<TrialRecord> search(
      Study study, int count, int parallel, ToDoubleFunction<Map<String, String>> loss) {
    Engine engine = new Engine(study, List.of(), 0, new EarlyStopper(study), new FakeClock());
    Deque<TrialRecord> running = new ArrayDeque<>();
    List<TrialRecord> trials = new ArrayList<>();
    do {
      while (running.size() < parallel && engine.nextNumber() <= count && engine.hasRoom()) {
        running.add(open(engine.nextNumber(), engine.propose()));
        engine.put(running.getLast());
      }
      TrialRecord oldest = running.poll();
      if (oldest == null) {
        return trials;
      }
      TrialRecord ended =
          done(oldest.number(), oldest.parameters(), loss.applyAsDouble(oldest.parameters()));
      trials.add(ended);
      engine.put(ended);
    } while (true);
  }

  public static double number(Map<String, String> values, String name) {
    return Double.parseDouble(values.get(name));
  }

  public static Study with(Study study, int retries, int workers) {
    return new Study(
        study.name(),
        study.dimensions(),
        Map.of(),
        study.goal(),
        study.algorithm(),
        study.budget(),
        new Limits(retries, null),
        null,
        List.of(),
        new Resources(null, null, Map.of(), List.of(), workers, false));
  }
}
