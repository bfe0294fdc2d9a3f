package io.katib4j.tune.internal.command;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import io.katib4j.ExperimentLockedException;
import io.katib4j.ExperimentNotFoundException;
import io.katib4j.KatibException;
import io.katib4j.KatibTimeoutException;
import io.katib4j.Objective;
import io.katib4j.internal.Threads;
import io.katib4j.tune.Experiment;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.TuneSpec;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.cluster.kube.KubeException;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.page.LiveFile;
import io.katib4j.tune.internal.run.Run;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Study;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The commands that wait for an experiment, or change it. */
final class Steering {
  private static final String STOPPING =
      "katib4j: Stopping. Finished trials are kept, and 'katib4j resume' carries on.";

  private final Views views;
  private final KatibClient client;
  private final Insides insides;
  private final Terminal terminal;
  private final boolean onCluster;
  private final @Nullable LiveFile report;

  /** Its waits keep a live report, whose file is checked before anything starts. */
  Steering(Views views, boolean onCluster, @Nullable Path report) {
    this.report = report == null ? null : LiveFile.checked(report);
    this.views = views;
    this.insides = views.insides();
    this.client = views.client();
    this.terminal = views.terminal();
    this.onCluster = onCluster;
  }

  int watch(String name, @Nullable Duration timeout) {
    Experiment experiment = reported(insides.experiment(views.open(name)));
    ExperimentResult result;
    try {
      result = timeout == null ? experiment.await() : experiment.await(timeout);
    } catch (KatibTimeoutException e) {
      terminal.say(String.valueOf(e.getMessage()));
      return Exit.UNFINISHED;
    }
    return ended(result);
  }

  /**
   * Starts an experiment; or with {@code goOn}, brings the one of its name to the spec's budget.
   */
  int tune(TuneSpec spec, Objective objective, boolean goOn) {
    requireFreeReport(spec.name());
    Run run = goOn ? views.backend().find(spec.name()) : null;
    if (run == null) {
      Experiment started = client.tune(spec, objective);
      if (!goOn || started.name().equals(spec.name())) {
        return drive(started, List.of());
      }
      // Another process has just taken the name.
      client.delete(started.name());
      run = views.find(spec.name());
    }
    Snapshot before = run.glance();
    Study wanted = insides.study(spec, objective);
    Differences.refuse(before, wanted, onCluster);
    Experiment experiment = insides.experiment(run);
    if (!wanted.budget().equals(before.study().budget())) {
      insides.changeBudget(experiment, now -> wanted.budget());
    } else if (Exit.of(before.state()) != Exit.UNFINISHED) {
      terminal.say(spec.name() + " has ended, so no trial ran. To go on, raise its budget.");
    }
    try {
      experiment.resume();
    } catch (ExperimentLockedException e) {
      terminal.say("Another process is running " + spec.name() + ", so this one waits for it.");
    }
    return drive(experiment, before.trials());
  }

  void stop(String name) {
    Run run = views.open(name);
    insides.experiment(run).stop();
    views.print(run.glance());
  }

  int resume(String name, Change change) {
    Run run = views.open(name);
    Experiment experiment = insides.experiment(run);
    Snapshot before = run.glance();
    requireFreeReport(name);
    if (!change.isEmpty()) {
      insides.changeBudget(experiment, change::applyTo);
    } else if (Exit.of(before.state()) != Exit.UNFINISHED) {
      terminal.say(
          name
              + " has ended, so nothing was resumed. To go on, raise its budget with --max-trials,"
              + " --time-budget or --max-failed-trials.");
      reported(experiment);
      return ended(insides.result(run, before));
    }
    if (runsHere(experiment, change) || report != null) {
      return drive(experiment, before.trials());
    }
    views.print(run.glance());
    return Exit.OK;
  }

  /** Deletes none unless all exist. It asks about each, and goes on after a no. */
  int delete(List<String> names, boolean yes) throws InterruptedException {
    if (names.size() > 1) {
      List<String> known = client.list();
      names.stream().filter(name -> !known.contains(name)).forEach(views::find);
    }
    int status = Exit.OK;
    for (String name : names) {
      if (yes) {
        client.delete(name);
      } else if (!askAndDelete(name)) {
        status = Exit.ERROR;
        continue;
      }
      views.print(Json.object().put("name", name).put("deleted", true), "Deleted " + name + ".");
    }
    return status;
  }

  /** Resumes. Only the lock can tell who runs it: the other process may have just ended. */
  private boolean runsHere(Experiment experiment, Change change) {
    try {
      experiment.resume();
      return !onCluster;
    } catch (ExperimentLockedException e) {
      if (change.isEmpty()) {
        throw e;
      }
      return false;
    }
  }

  /**
   * Waits for it, and fails if all that it has added to {@code before} has failed. On a cluster,
   * Ctrl-C leaves it running.
   */
  private int drive(Experiment experiment, List<TrialRecord> before) {
    // The client's own hook ends the trials.
    Thread hook = new Thread(() -> terminal.err().println(STOPPING));
    if (!onCluster && !Threads.atExit(hook)) {
      return Exit.UNFINISHED;
    }
    ExperimentResult result;
    try {
      result = reported(experiment).await();
    } finally {
      Threads.notAtExit(hook);
    }
    int status = ended(result);
    Set<Integer> old =
        before.stream()
            .filter(each -> each.state().isFinished())
            .map(TrialRecord::number)
            .collect(toSet());
    Set<TrialState> added =
        result.trials().stream()
            .filter(each -> !old.contains(each.number()))
            .map(TrialResult::state)
            .collect(toSet());
    if (status == Exit.OK && added.equals(Set.of(TrialState.FAILED))) {
      terminal.say(
          "Every new trial has failed. 'katib4j logs " + experiment.name() + "' tells why.");
      return Exit.FAILED;
    }
    return status;
  }

  private void requireFreeReport(String name) {
    if (report != null) {
      report.freeFor(name);
    }
  }

  private Experiment reported(Experiment experiment) {
    return report == null ? experiment : experiment.liveReport(report.page());
  }

  private int ended(ExperimentResult result) {
    views.print(result);
    return Exit.of(result.state());
  }

  private boolean askAndDelete(String name) throws InterruptedException {
    Runnable deletion = () -> client.delete(name);
    String contents;
    try {
      Run run = views.find(name);
      Snapshot snapshot = run.glance();
      if (!onCluster && snapshot.state() == ExperimentState.RUNNING) {
        terminal.say(name + " is running, so nothing was deleted. End it with 'katib4j stop'.");
        return false;
      }
      contents = snapshot.state() + ", trials: " + snapshot.trials().size();
      // The one that the question was about, and no later namesake.
      deletion = run::delete;
    } catch (ExperimentNotFoundException | KubeException e) {
      throw e;
    } catch (KatibException e) {
      contents = "unreadable";
    }
    String answer =
        terminal.ask(
            "Delete "
                + name
                + " ("
                + contents
                + ") "
                + views.backend().location()
                + ", with its results, logs and outputs? [y/N]");
    if (answer == null || !answer.strip().matches("(?i)y|yes")) {
      terminal.say(
          answer == null
              ? "No answer came, so nothing was deleted. --yes deletes without asking."
              : "Nothing was deleted.");
      return false;
    }
    deletion.run();
    return true;
  }

  /** The parts of a budget that are to change. They change together, or not at all. */
  record Change(
      @Nullable Integer trials,
      @Nullable Integer parallel,
      @Nullable Integer failed,
      @Nullable Duration time) {
    boolean isEmpty() {
      return trials == null && parallel == null && failed == null && time == null;
    }

    Budget applyTo(Budget now) {
      return new Budget(
          requireNonNullElse(trials, now.maxTrials()),
          requireNonNullElse(parallel, now.parallelTrials()),
          failed != null ? failed : now.maxFailedTrials(),
          time != null ? Long.valueOf(time.toMillis()) : now.timeMillis());
    }
  }
}
