package io.katib4j.internal.program;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.katib4j.Objective;
import io.katib4j.Trial;
import io.katib4j.internal.Checks;
import io.katib4j.internal.Current;
import io.katib4j.internal.Names;
import io.katib4j.internal.Threads;
import io.katib4j.internal.trial.ChildProcesses;
import io.katib4j.internal.trial.ExitCodes;
import io.katib4j.internal.trial.Failures;
import io.katib4j.internal.trial.Placeholders;
import io.katib4j.internal.trial.RunningTrial;
import io.katib4j.internal.trial.Scoring;
import io.katib4j.internal.trial.TrialPlan;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** An objective that runs a command, with no shell. */
public final class Program implements Objective {
  private static final long serialVersionUID = 1L;
  private static final long POLL_MILLIS = 20;

  /** How long early stopping waits for standard output, once standard error has a curve. */
  private static final long PATIENCE_MILLIS = 1_000;

  /** Less than an ending JVM gives the tasks of onStop. */
  private static final long GRACE_MILLIS = 1_500;

  private static final Pattern READS_ALL =
      Pattern.compile(
          "(?m)(?:^|[\\s/\\\\])java(?:\\.exe)?(?:\\s|$)|" + EnvironmentParameters.VARIABLE);

  private final ArrayList<String> words;

  public Program(List<String> words) {
    this.words = new ArrayList<>(words);
    this.words.forEach(word -> Checks.notNull("A word of the command", word));
    if (words.isEmpty() || words.get(0).isBlank()) {
      throw new IllegalArgumentException(
          "The command is empty. Give its program, and then each argument.");
    }
  }

  public List<String> words() {
    return List.copyOf(words);
  }

  /** Returns what is wrong with its placeholders, given the names that a spec has. */
  public List<String> problems(
      Collection<String> parameters, Collection<String> conditional, Collection<String> files) {
    return Words.problems(words, parameters, conditional, files);
  }

  /** Returns the parameters that neither it nor these values of variables visibly pass on. */
  public List<String> unreached(List<String> parameters, Collection<String> variables) {
    String all = String.join("\n", words) + "\n" + String.join("\n", variables);
    return words.contains(Words.ARGUMENTS) || READS_ALL.matcher(all).find()
        ? List.of()
        : parameters.stream()
            .filter(name -> !all.contains(Words.placeholder(name)))
            .collect(Collectors.toList());
  }

  @Override
  public void run(Trial trial) throws InterruptedException {
    Trial running = trial instanceof RunningTrial ? trial : Current.trial();
    RunningTrial own = running instanceof RunningTrial ? (RunningTrial) running : null;
    Dialect dialect = requireNonNullElse(own == null ? null : own.dialect(), Dialect.PLAIN);
    ProcessBuilder command = command(trial, own == null ? Map.of() : own.files(), dialect);
    // A local trial has a mark already, by which its driver finds all that it started.
    String mark =
        command
            .environment()
            .computeIfAbsent(ChildProcesses.MARK_VARIABLE, name -> UUID.randomUUID().toString());
    Instant since = Instant.now().minusSeconds(2);
    Process process = start(command);
    Runnable end = ending(process, mark, since);
    Scoring scoring = own == null ? null : own.scoring();
    List<String> judged = scoring == null ? List.of() : scoring.judged();
    Points points =
        new Points(trial, judged, own == null ? trial::shouldStop : own::isBehind, process);
    Reports reports =
        new Reports(
            scoring == null ? List.of() : scoring.tracked(), judged, dialect, points::report);
    Listener output = new Listener(reports, false, System.out);
    Listener errors = new Listener(reports, true, System.out);
    Thread first =
        Threads.daemon("katib4j-command-output", () -> output.listen(process.getInputStream()));
    Thread second =
        Threads.daemon("katib4j-command-errors", () -> errors.listen(process.getErrorStream()));
    try {
      trial.onStop(end);
      for (long held = 0; !points.isStopped() && !process.waitFor(POLL_MILLIS, MILLISECONDS); ) {
        reports.check();
        held = own != null && own.stopsEarly() && reports.holdsACurve() ? held + POLL_MILLIS : 0;
        if (held >= PATIENCE_MILLIS) {
          reports.release();
        }
      }
    } finally {
      end.run();
    }
    int status = process.waitFor();
    output.awaitEnd(first);
    errors.awaitEnd(second);
    reports.check();
    if (points.isStopped()) {
      if (own != null) {
        own.markStopped();
      }
      return;
    }
    if (status != 0) {
      try {
        reports.release();
      } catch (Failures.Told e) {
        // The exit code says more than a line that cannot be read.
      }
      if (status == 130 || status == ExitCodes.TERMINATED) {
        // Ctrl-C reaches the trial's JVM too. Let that end first, so that this is no failure.
        SECONDS.sleep(1);
      }
      String tail = (output.tail() + "\n" + errors.tail()).strip();
      throw new Failures.Told(
          "The command "
              + Names.quote(command.command().get(0))
              + " failed with exit code "
              + status
              + (tail.isEmpty()
                  ? ", and printed nothing."
                  : ": "
                      + tail.substring(tail.lastIndexOf('\n') + 1).strip()
                      + "\nIts output ends:\n"
                      + tail));
    }
    reports.release();
    if (own != null && points.wasLate()) {
      own.markLate();
    }
    // Code that runs a command as one of its steps may report the rest itself.
    if (own != null && own.rank() == 0 && own.runs(this)) {
      reports.requireAll();
    }
  }

  @Override
  public String toString() {
    return "Objective.command" + words;
  }

  private ProcessBuilder command(Trial trial, Map<String, Path> files, Dialect dialect) {
    Map<String, String> values = Placeholders.of(trial.parameters());
    files.forEach((name, path) -> values.put(Words.FILES + name, path.toString()));
    String output = trial.outputDirectory().toString();
    values.put("trial.output", output);
    values.put("trial.repeat", Integer.toString(trial.repeat()));
    values.put("trial.seed", Long.toString(trial.seed()));
    if (Placeholders.OF_COMMAND.fill(words.get(0), values) == null) {
      throw new Failures.Told(
          "The command's program, "
              + Names.quote(words.get(0))
              + ", has no value in this trial. Name one that is always active.");
    }
    ProcessBuilder command =
        new ProcessBuilder(Words.fill(words, values, trial.parameters(), dialect));
    if (words.get(0).startsWith("${" + Words.FILES)) {
      // A shipped file has no mode. If this fails, the start says so.
      new File(command.command().get(0)).setExecutable(true);
    }
    Map<String, String> environment = command.environment();
    environment.put(
        EnvironmentParameters.VARIABLE, EnvironmentParameters.write(trial.parameters()));
    environment.put(TrialPlan.OUTPUT_VARIABLE, output);
    // Or its lines would come when it ends, too late for early stopping.
    environment.putIfAbsent("PYTHONUNBUFFERED", "1");
    return command;
  }

  private static Process start(ProcessBuilder command) {
    try {
      Process process = command.start();
      process.getOutputStream().close();
      return process;
    } catch (IOException e) {
      throw new Failures.Told(
          "Cannot start the command: "
              + e.getMessage()
              + ". There is no shell, so give the program and each argument apart. On Katib, the"
              + " program must be in the baseImage(...) or among the spec's files.");
    }
  }

  /** Returns a task that may run twice at once, without the second run cutting the grace short. */
  private static Runnable ending(Process process, String mark, Instant since) {
    Object turn = new Object();
    return () -> {
      synchronized (turn) {
        ChildProcesses.end(process, mark, since, GRACE_MILLIS);
      }
    };
  }
}
