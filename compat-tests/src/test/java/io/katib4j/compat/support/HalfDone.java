package io.katib4j.compat.support;

import static io.katib4j.tune.TrialState.EARLY_STOPPED;
import static io.katib4j.tune.TrialState.SUCCEEDED;
import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.tune.Experiment;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.TrialState;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/**
 * The experiment that {@code outside/LeaveHalfDone.java.txt} leaves on an earlier release's jars,
 * and what must be read from it. Its trials have four epochs, and a rung at the third.
 *
 * @param shared the folder in which its trials note their parameters, and look for the resume
 */
public record HalfDone(Path shared) {
  /** Compiles the program against a release, and returns the command that runs it on those jars. */
  public static Command program(Released release, Path folder, Object... arguments)
      throws Exception {
    Path source =
        Files.write(
            folder.resolve("LeaveHalfDone.java"),
            Checkout.resource("outside/LeaveHalfDone.java.txt")
                .lines()
                .filter(line -> !line.matches(".*// format [" + (release.format() + 1) + "-9]"))
                .toList());
    Path classes = folder.resolve("classes");
    Command.compile(source, release.tunePath(), classes);
    return Command.java(
        "-cp",
        Command.join(Checkout.concat(List.of(classes), release.tunePath())),
        "LeaveHalfDone",
        List.of(arguments));
  }

  /** Checks the experiment as it was left, with its third trial in the state {@code third}. */
  public void assertLeft(ExperimentResult result, TrialState third) throws IOException {
    assertThat(result.trials())
        .map(TrialResult::state)
        .containsExactly(SUCCEEDED, EARLY_STOPPED, third);
    assertFirstTwo(result);
    assertParameters(result.trials().get(2));
    assertThat(result.best().number()).isEqualTo(1);
  }

  /** Lets the third trial pass its second epoch, and waits for the experiment's end. */
  public ExperimentResult resume(Experiment experiment) throws IOException {
    Files.createFile(shared.resolve("resumed"));
    return experiment.quiet().resume().await();
  }

  /**
   * Checks the whole experiment. Only the first trial is better than the fourth at the rung, so the
   * fourth stops only if what ran before the resume still counts.
   *
   * @param third the losses of the trial that was under way; those after the resume end in a half
   */
  public void assertFinished(ExperimentResult result, List<Double> third) throws IOException {
    assertThat(result.state()).as(result.message()).isEqualTo(ExperimentState.SUCCEEDED);
    assertThat(result.trials())
        .map(TrialResult::state)
        .containsExactly(SUCCEEDED, EARLY_STOPPED, EARLY_STOPPED, EARLY_STOPPED, SUCCEEDED);
    assertFirstTwo(result);
    assertTrial(result.trials().get(2), third);
    assertTrial(result.trials().get(3), List.of(29.5, 28.5, 27.5));
    assertTrial(result.trials().get(4), List.of(9.5, 8.5, 7.5, 6.5));
    assertThat(result.best().number()).isEqualTo(5);
  }

  /** Checks all that a finished trial with these losses has left. */
  public void assertTrial(TrialResult trial, List<Double> losses) throws IOException {
    assertParameters(trial);
    assertHistories(trial, losses);
    double best = Collections.min(losses);
    assertThat(trial.objective()).isEqualTo(best);
    assertThat(trial.metrics()).containsEntry("loss", best).containsEntry("accuracy", 100 - best);
    assertThat(trial.log()).contains("trial " + trial.number() + " starts");
    Path output = trial.outputDirectory();
    assertThat(output.resolve("epoch")).hasContent(Integer.toString(losses.size()));
    assertThat(output.resolve("model/weights")).hasContent("of trial " + trial.number());
  }

  /** Checks the objective's history, the additional metric's and the undeclared one's. */
  public static void assertHistories(TrialResult trial, List<Double> losses) {
    assertHistory(trial, "loss", losses.stream());
    assertHistory(trial, "accuracy", losses.stream().map(loss -> 100 - loss));
    assertHistory(trial, "norm", losses.stream().map(loss -> 2 * loss));
  }

  private static void assertHistory(TrialResult trial, String metric, Stream<Double> values) {
    assertThat(trial.history(metric))
        .as("%s of trial %d", metric, trial.number())
        .map(MetricPoint::value)
        .containsExactlyElementsOf(values.toList());
  }

  private void assertFirstTwo(ExperimentResult result) throws IOException {
    assertTrial(result.trials().get(0), List.of(19.0, 18.0, 17.0, 16.0));
    assertTrial(result.trials().get(1), List.of(49.0, 48.0, 47.0));
  }

  private void assertParameters(TrialResult trial) throws IOException {
    assertThat(Files.readAllLines(shared.resolve("trial-" + trial.number())))
        .containsExactly(trial.name(), "" + trial.getDouble("lr"), trial.getString("opt"));
  }
}
