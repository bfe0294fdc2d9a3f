package io.katib4j.internal.program;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.katib4j.Objective;
import io.katib4j.Trial;
import io.katib4j.internal.Checks;
import io.katib4j.internal.Current;
import io.katib4j.internal.Names;
import io.katib4j.internal.Threads;
import io.katib4j.internal.trial.Exits;
import io.katib4j.internal.trial.Failures;
import io.katib4j.internal.trial.Offspring;
import io.katib4j.internal.trial.Placeholders;
import io.katib4j.internal.trial.RunningTrial;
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
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** An objective that runs a command, with no shell. */
public final class Program implements Objective {
  private static final long serialVersionUID = 1L;
  private static final String FILES = "trialFiles.";
  private static final List<String> FACTS = List.of("trial.output", "trial.repeat", "trial.seed");

  /** Less than an ending JVM gives the tasks of onStop. */
  private static final long GRACE_MILLIS = 1_500;

  private final ArrayList<String> words;

  public Program(List<String> words) {
    this.words = new ArrayList<>(words);
    this.words.forEach(word -> Checks.notNull("A word of the command", word));
    if (words.isEmpty() || words.get(0).isBlank()) {
      throw new IllegalArgumentException(
          "The command is empty. Give its program, and then each argument.");
    }
  }

  /** Returns what is wrong with its placeholders, given the names that a spec has. */
  public List<String> problems(Collection<String> parameters, Collection<String> files) {
    List<String> known = new ArrayList<>();
    parameters.forEach(name -> known.add(Placeholders.PARAMETERS + name));
    files.forEach(name -> known.add(FILES + name));
    known.addAll(FACTS);
    return words.stream()
        .flatMap(word -> Placeholders.OF_COMMAND.problems(Names.quote(word), word, known).stream())
        .collect(Collectors.toList());
  }

  @Override
  public void run(Trial trial) throws InterruptedException {
    Trial running = trial instanceof RunningTrial ? trial : Current.trial();
    RunningTrial own = running instanceof RunningTrial ? (RunningTrial) running : null;
    ProcessBuilder command = command(trial, own == null ? Map.of() : own.files());
    // A local trial has a mark already, by which its driver finds all that it started.
    String mark =
        command
            .environment()
            .computeIfAbsent(Offspring.MARK_VARIABLE, name -> UUID.randomUUID().toString());
    Instant since = Instant.now().minusSeconds(2);
    Process process = start(command);
    Runnable end = () -> end(process, mark, since);
    Listener listener =
        new Listener(process.getInputStream(), trial, own == null ? null : own.scoring(), end);
    Thread reader = Threads.daemon("katib4j-command-output", listener);
    try {
      trial.onStop(end);
      process.waitFor();
    } finally {
      end.run();
    }
    listener.awaitEnd(reader);
    int status = process.exitValue();
    if (status != 0 && !listener.hasStopped()) {
      if (status == 130 || status == Exits.TERMINATED) {
        // Ctrl-C reaches the trial's JVM too. Let that end first, so that this is no failure.
        SECONDS.sleep(1);
      }
      String tail = listener.tail();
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
  }

  @Override
  public String toString() {
    return "Objective.command" + words;
  }

  private ProcessBuilder command(Trial trial, Map<String, Path> files) {
    Map<String, String> values = Placeholders.of(trial.parameters());
    files.forEach((name, path) -> values.put(FILES + name, path.toString()));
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
        new ProcessBuilder(Placeholders.OF_COMMAND.fill(words, values)).redirectErrorStream(true);
    if (words.get(0).startsWith("${" + FILES)) {
      // A shipped file has no mode. If this fails, the start says so.
      new File(command.command().get(0)).setExecutable(true);
    }
    Map<String, String> environment = command.environment();
    environment.put(Given.VARIABLE, Given.write(trial.parameters()));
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

  /** Asks it and all that it started to end, and kills what has not soon after. */
  private static void end(Process process, String mark, Instant since) {
    List<ProcessHandle> all =
        Stream.concat(Stream.of(process.toHandle()), process.descendants())
            .collect(Collectors.toList());
    all.forEach(ProcessHandle::destroy);
    boolean interrupted = Thread.interrupted();
    try {
      process.waitFor(GRACE_MILLIS, MILLISECONDS);
    } catch (InterruptedException e) {
      interrupted = true;
    }
    all.forEach(ProcessHandle::destroyForcibly);
    Offspring.killMarked(mark, since);
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
