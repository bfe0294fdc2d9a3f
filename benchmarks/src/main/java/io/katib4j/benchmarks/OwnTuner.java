package io.katib4j.benchmarks;

import static java.util.Objects.requireNonNull;

import io.katib4j.internal.Clock;
import io.katib4j.internal.log.Point;
import io.katib4j.internal.trial.TrialMarks;
import io.katib4j.tune.internal.engine.EarlyStopper;
import io.katib4j.tune.internal.engine.Engine;
import io.katib4j.tune.internal.engine.Judge;
import io.katib4j.tune.internal.engine.MetricSummary;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.spec.AlgorithmSpec;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Limits;
import io.katib4j.tune.internal.spec.Resources;
import io.katib4j.tune.internal.spec.Stopping;
import io.katib4j.tune.internal.spec.Study;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The engine that every backend uses, driven without threads so that a seed repeats. */
final class OwnTuner implements Tuner {
  private static final Goal GOAL = new Goal("loss", false, null, List.of(), Map.of());

  private final List<Dimension> dimensions;
  private final Study study;
  private final Engine engine;
  private final Map<Integer, TrialRecord> running = new HashMap<>();
  private final Map<Integer, Long> steps = new HashMap<>();
  private final Map<Integer, double[]> places = new HashMap<>();
  private final Window window;
  private long millis = 1;

  /** Its time is what the trials say that they took. */
  private final Clock clock =
      new Clock() {
        @Override
        public long millis() {
          return millis;
        }

        @Override
        public long nanos() {
          return millis * 1_000_000;
        }

        @Override
        public void sleep(Duration time) {
          throw new UnsupportedOperationException();
        }
      };

  OwnTuner(Window window, String algorithm, @Nullable Stopping stopping) {
    this(window, algorithm, stopping, study -> study);
  }

  OwnTuner(
      Window window, String algorithm, @Nullable Stopping stopping, UnaryOperator<Study> knowing) {
    this.window = window;
    this.dimensions =
        IntStream.range(0, window.axes.length)
            .mapToObj(i -> dimension("x" + i, window.axes[i]))
            .toList();
    Study cold =
        new Study(
            "race",
            dimensions,
            Map.of(),
            GOAL,
            new AlgorithmSpec(algorithm, Map.of(AlgorithmSpec.SEED, "" + window.seed)),
            new Budget(Integer.MAX_VALUE, 1, null),
            new Limits(0, null),
            stopping,
            List.of(),
            new Resources(null, null, Map.of(), List.of()));
    this.study = knowing.apply(cold);
    this.engine = new Engine(study, List.of(), 0, new EarlyStopper(study), clock);
  }

  Study study() {
    return study;
  }

  List<TrialRecord> trials() {
    return engine.trials();
  }

  @Override
  public void allow(double seconds) {
    engine.setBudget(study.budget().withTime(Math.round(seconds * 1000)));
  }

  @Override
  public void spend(double seconds) {
    millis += Math.round(seconds * 1000);
  }

  private static Dimension dimension(String name, int size) {
    return size < 0
        ? Dimension.choice(name, IntStream.range(0, -size).mapToObj(i -> "" + i).toList(), false)
        : size == 0
            ? new Dimension(name, Dimension.Kind.DOUBLE, 0, 1, null, false, List.of())
            : new Dimension(name, Dimension.Kind.INT, 0, size - 1, 1.0, false, List.of());
  }

  @Override
  public double @Nullable [] ask(int trial) {
    if (engine.isExhausted()) {
      return null;
    }
    TrialRecord begun = engine.begin();
    engine.put(begun);
    running.put(trial, begun);
    double[] values =
        dimensions.stream()
            .mapToDouble(
                each -> Double.parseDouble(requireNonNull(begun.parameters().get(each.name()))))
            .toArray();
    places.put(trial, window.place(values));
    return values;
  }

  @Override
  public void progress(int trial, double share) {
    String name = requireNonNull(running.get(trial)).name();
    engine.stopper().see(name, Point.of(TrialMarks.PROGRESS, 0, 0, share));
  }

  @Override
  public boolean report(int trial, int report, double loss) {
    String name = requireNonNull(running.get(trial)).name();
    long step = window.task.step(requireNonNull(places.get(trial)), report);
    Long judged = steps.put(trial, step);
    engine.stopper().see(name, Point.of(GOAL.metric(), step, 0, loss));
    return engine.stopper().stops(name, judged == null ? -1 : judged, step);
  }

  @Override
  public void tell(int trial, double loss, boolean stopped) {
    TrialRecord open = requireNonNull(running.remove(trial));
    double step = requireNonNull(steps.remove(trial)).doubleValue();
    Map<String, MetricSummary> metrics = new HashMap<>();
    metrics.put(GOAL.metric(), new MetricSummary(loss, loss, loss));
    for (String mark :
        stopped ? List.of(TrialMarks.STOPPED, TrialMarks.STEP) : List.of(TrialMarks.STEP)) {
      metrics.put(mark, new MetricSummary(step, step, step));
      engine.stopper().see(open.name(), Point.of(mark, 0, 0, step));
    }
    engine.put(Judge.finish(open, GOAL, null, metrics, millis));
  }
}
