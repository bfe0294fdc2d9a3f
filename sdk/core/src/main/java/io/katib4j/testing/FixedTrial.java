package io.katib4j.testing;

import io.katib4j.Objective;
import io.katib4j.Trial;
import io.katib4j.internal.Address;
import io.katib4j.internal.Checks;
import io.katib4j.internal.Current;
import io.katib4j.internal.Names;
import io.katib4j.internal.TemporaryFolders;
import io.katib4j.internal.Values;
import io.katib4j.internal.trial.Output;
import io.katib4j.internal.trial.RepeatSeed;
import io.katib4j.internal.trial.RunningTrial;
import io.katib4j.internal.trial.StopTasks;
import io.katib4j.internal.workers.WorkerGroup;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Runs an objective once with chosen parameters, on the calling thread.
 *
 * <pre>{@code
 * InMemoryReporter metrics = FixedTrial.of(Map.of("lr", 0.01)).run(objective);
 * assertTrue(metrics.last("accuracy") > 0.9);
 * }</pre>
 */
public final class FixedTrial {
  private final Map<String, String> values = new LinkedHashMap<>();
  private final Map<String, Path> files = new LinkedHashMap<>();
  private @Nullable Path output;
  private @Nullable String stopMetric;
  private int stopStep;
  private int attempt = 1;
  private int repeat;

  private FixedTrial() {}

  /** Starts a trial with these parameters: strings, numbers, booleans or enums. */
  public static FixedTrial of(Map<String, ?> parameters) {
    return of(parameters, Map.of());
  }

  /**
   * Starts a trial with parameters and constants. {@code of(best.parameters(), best.constants())}
   * replays a result's trial.
   *
   * @throws IllegalArgumentException if a name is in both
   */
  public static FixedTrial of(Map<String, ?> parameters, Map<String, ?> constants) {
    FixedTrial trial = new FixedTrial();
    Checks.notNull("parameters", parameters)
        .forEach((name, value) -> trial.put("The parameter ", name, value));
    Checks.notNull("constants", constants)
        .forEach((name, value) -> trial.put("The constant ", name, value));
    return trial;
  }

  /** Makes {@link Trial#file} return {@code path} for {@code name}. */
  public FixedTrial file(String name, Path path) {
    files.put(Checks.notNull("name", name), Checks.notNull("path", path));
    return this;
  }

  /**
   * Sets {@link Trial#outputDirectory}. Default: a new folder, which is removed when the JVM exits.
   */
  public FixedTrial outputDirectory(Path directory) {
    output = Checks.notNull("directory", directory);
    return this;
  }

  /**
   * Sets {@link Trial#attempt}, to test going on from an output folder. Default: 1. {@link
   * Trial#checkpoint} does nothing here.
   */
  public FixedTrial attempt(int number) {
    attempt = Checks.atLeast("number", number, 1);
    return this;
  }

  /** Sets {@link Trial#repeat}, and so the seed, as under an algorithm of seed 0. Default: 0. */
  public FixedTrial repeat(int number) {
    repeat = Checks.atLeast("number", number, 0);
    return this;
  }

  /** Makes {@link Trial#shouldStop} true once {@code metric} has been reported that many times. */
  public FixedTrial stopAfter(String metric, int reports) {
    stopMetric = Names.checkStorable("metric name", metric);
    stopStep = Checks.atLeast("reports", reports, 0);
    return this;
  }

  /**
   * Runs the objective and returns what it reported, through its trial or through {@code Katib}. A
   * score that it returns is the metric {@code "score"}.
   *
   * @throws Exception whatever the objective throws
   */
  public InMemoryReporter run(Objective objective) throws Exception {
    InMemoryReporter reporter = new InMemoryReporter();
    RunningTrial trial =
        new RunningTrial(
            "fixed-trial",
            new Values(values),
            reporter.memory,
            files,
            new Output(this::output),
            attempt,
            WorkerGroup.alone(Address.LOOPBACK),
            RepeatSeed.of(0, repeat),
            new StopTasks());
    String metric = stopMetric;
    if (metric != null) {
      trial.stopWhen(() -> reporter.reports(metric) >= stopStep);
    }
    Current.Binding binding = Current.bindThread(reporter.memory, trial, new Current.Family(false));
    try (binding) {
      trial.call(objective);
    }
    return reporter;
  }

  private void put(String what, String name, @Nullable Object value) {
    if (values.put(name, Values.text(what + name, value)) != null) {
      throw new IllegalArgumentException(
          what + Names.quote(name) + " is also a parameter. Leave one of them out.");
    }
  }

  private Path output() {
    return output != null
        ? output
        : TemporaryFolders.removeAtExit(
            Path.of(System.getProperty("java.io.tmpdir"), "katib4j-" + UUID.randomUUID()));
  }
}
