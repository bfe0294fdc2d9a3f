package io.katib4j.tune.internal.command;

import static java.util.Objects.requireNonNullElse;

import io.katib4j.ExperimentLockedException;
import io.katib4j.ExperimentNotFoundException;
import io.katib4j.KatibException;
import io.katib4j.KatibTimeoutException;
import io.katib4j.tune.Experiment;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.cluster.kube.KubeException;
import io.katib4j.tune.internal.run.Run;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Budget;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The commands that wait for an experiment, or change it. */
final class Steering {
  private final Views views;
  private final KatibClient client;
  private final Insides insides;
  private final Terminal terminal;
  private final boolean onCluster;

  Steering(Views views, boolean onCluster) {
    this.views = views;
    this.insides = views.insides();
    this.client = views.client();
    this.terminal = views.terminal();
    this.onCluster = onCluster;
  }

  int watch(String name, @Nullable Duration timeout) {
    Experiment experiment = insides.experiment(views.open(name));
    ExperimentResult result;
    try {
      result = timeout == null ? experiment.await() : experiment.await(timeout);
    } catch (KatibTimeoutException e) {
      terminal.say(String.valueOf(e.getMessage()));
      return Exit.UNFINISHED;
    }
    return ended(result);
  }

  /** Waits for one that this command has started. On a cluster, Ctrl-C leaves it running. */
  int follow(Experiment experiment) {
    return onCluster ? ended(experiment.await()) : drive(experiment);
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
    if (!change.isEmpty()) {
      insides.changeBudget(experiment, change::applyTo);
    } else if (Exit.of(before.state()) != Exit.UNFINISHED) {
      terminal.say(
          name
              + " has ended, so nothing was resumed. To go on, raise its budget with --max-trials,"
              + " --time-budget or --max-failed-trials.");
      return ended(insides.result(run, before));
    }
    if (runsHere(experiment, change)) {
      return drive(experiment);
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
      if (views.json()) {
        terminal.json(Json.object().put("name", name).put("deleted", true));
      } else {
        terminal.text("Deleted " + name + ".");
      }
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

  private int drive(Experiment experiment) {
    // The client's own hook ends the trials.
    Thread hook =
        new Thread(
            () ->
                terminal.say(
                    "Stopping. Finished trials are kept, and 'katib4j resume' carries on."));
    Runtime.getRuntime().addShutdownHook(hook);
    try {
      return ended(experiment.await());
    } finally {
      try {
        Runtime.getRuntime().removeShutdownHook(hook);
      } catch (IllegalStateException e) {
        // The JVM is exiting, and the hook has spoken.
      }
    }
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
