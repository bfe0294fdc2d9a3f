package io.katib4j.benchmarks;

import static java.util.Objects.requireNonNull;

import io.katib4j.tune.internal.engine.WarmStart;
import io.katib4j.tune.internal.spec.AlgorithmSpec;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Protocol;
import io.katib4j.tune.internal.spec.Study;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Searches that start from what a user knows, or believes to know. */
final class Knowledge {
  private static final Race EARLIER = new Race(false, 50, 1);

  private final List<Task> tasks;
  private final Map<String, OwnTuner> searched = new ConcurrentHashMap<>();

  Knowledge(List<Task> tasks) {
    this.tasks = tasks;
  }

  /** Guesses each range within about a tenth of its width, and each word right. */
  static OwnTuner goodGuess(Window at) {
    SplittableRandom random = new SplittableRandom(at.seed + 1);
    double[] place = at.task.optimum().clone();
    Arrays.setAll(
        place, i -> place[i] + (at.axes[i] < 0 ? 0 : random.nextGaussian(0, 0.1 * at.width(i))));
    return guessing(at, at.values(place));
  }

  /** Guesses the worst of 64 corners. */
  static OwnTuner worstGuess(Window at) {
    SplittableRandom random = new SplittableRandom(at.seed + 1);
    return guessing(
        at,
        Stream.generate(
                () -> at.values(random.ints(at.axes.length, 0, 2).asDoubleStream().toArray()))
            .limit(64)
            .map(corner -> Map.entry(corner, at.task.mean(at.place(corner))))
            .max(Comparator.comparingDouble(Map.Entry::getValue))
            .orElseThrow()
            .getKey());
  }

  /** Starts from searches of the next tasks of its family. */
  OwnTuner related(Task task, int round, int count) {
    List<Task> family = tasks.stream().filter(each -> each.family().equals(task.family())).toList();
    int at = family.indexOf(task);
    return after(
        task,
        round,
        1,
        IntStream.rangeClosed(1, count)
            .mapToObj(i -> searched(family.get((at + i) % family.size()), round))
            .toList());
  }

  /** Starts from a search in which other axes were mirrored. */
  OwnTuner unrelated(Task task, int round) {
    return after(task, round, 1, List.of(searched(task, round + 1)));
  }

  /** Starts from a search of the same task whose losses are negated. */
  OwnTuner reversed(Task task, int round) {
    return after(task, round, -1, List.of(searched(task, round)));
  }

  private OwnTuner searched(Task task, int round) {
    return searched.computeIfAbsent(
        task.name() + " " + round,
        key -> {
          Window at = Window.whole(task, round);
          OwnTuner tuner =
              new OwnTuner(
                  at,
                  "auto",
                  null,
                  study ->
                      study.withAlgorithm(
                          study.algorithm().with(AlgorithmSpec.SEED, "" + (at.seed + 500))));
          EARLIER.run(at, tuner);
          return tuner;
        });
  }

  private static OwnTuner after(Task task, int round, int sign, List<OwnTuner> earlier) {
    return new OwnTuner(
        Window.whole(task, round),
        "auto",
        null,
        study -> {
          WarmStart start = new WarmStart(study);
          for (OwnTuner each : earlier) {
            start.add(
                each.study(),
                each.trials().stream()
                    .map(trial -> trial.withMetric("loss", sign * trial.objective(study.goal())))
                    .toList());
          }
          return WarmStart.withBestFirst(study.withPriors(start.priors()));
        });
  }

  private static OwnTuner guessing(Window at, double[] values) {
    return new OwnTuner(at, "auto", null, study -> study.withProtocol(guesses(study, values)));
  }

  private static Protocol guesses(Study study, double[] values) {
    Map<String, String> guesses = new LinkedHashMap<>();
    for (int i = 0; i < values.length; i++) {
      String text = Dimension.plain(values[i]);
      guesses.put("x" + i, requireNonNull(study.dimensions().get(i).canonical(text)));
    }
    return new Protocol(1, Map.of(), List.of(), null, List.of(), List.of(), guesses, null);
  }
}
