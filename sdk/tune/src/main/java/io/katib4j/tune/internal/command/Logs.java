package io.katib4j.tune.internal.command;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.KatibException;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Run;
import io.katib4j.tune.internal.run.Snapshot;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The command that prints a trial's log, as the trial wrote it. */
record Logs(Run run, Insides insides, Terminal terminal, boolean json, int rank) {
  private static final Duration POLL = Duration.ofSeconds(1);

  int print(@Nullable String wanted, boolean follow) throws InterruptedException {
    Snapshot snapshot = follow ? awaitFirstTrial() : run.glance();
    TrialRecord record = OneTrial.choose(snapshot, wanted).orElse(null);
    if (record == null) {
      return OneTrial.missing(terminal, run.name(), wanted);
    }
    if (wanted == null && snapshot.trials().size() > 1) {
      terminal.say("This is trial " + record.number() + ". For another, add its number.");
    }
    TrialResult trial = insides.trial(run, snapshot, record);
    ObjectNode head = Json.object().put("trial", trial.name()).put("rank", rank);
    Consumer<String> lines = line -> terminal.data((json ? head.put("line", line) : line) + "\n");
    if (follow && rank == 0) {
      trial.followLog(lines);
    } else if (follow) {
      followWorker(trial, lines);
    } else if (json) {
      terminal.json(head.put("log", trial.log(rank)));
    } else {
      terminal.data(trial.log(rank));
    }
    return Exit.OK;
  }

  private Snapshot awaitFirstTrial() throws InterruptedException {
    Snapshot snapshot = run.glance();
    Set<String> told = new HashSet<>();
    while (snapshot.trials().isEmpty() && snapshot.state() == ExperimentState.RUNNING) {
      if (snapshot.obstacle() != null) {
        throw new KatibException(snapshot.obstacle());
      }
      if (told.add("")) {
        terminal.say("Waiting for the first trial.");
      }
      snapshot.notes().stream().filter(told::add).forEach(terminal::say);
      snapshot = run.poll(POLL);
    }
    return snapshot;
  }

  /** Backends stream only the log of rank 0, so another's is read again and again. */
  private void followWorker(TrialResult trial, Consumer<String> lines) throws InterruptedException {
    String told = "";
    Set<String> notes = new HashSet<>();
    for (Snapshot now = run.glance(); ; now = run.poll(POLL)) {
      boolean over =
          now.state() != ExperimentState.RUNNING
              || now.trials().stream()
                  .anyMatch(each -> each.name().equals(trial.name()) && each.state().isFinished());
      String log = trial.log(rank);
      String whole = over ? log : log.substring(0, log.lastIndexOf('\n') + 1);
      // A pod that replaces another starts a new log.
      whole.substring(whole.startsWith(told) ? told.length() : 0).lines().forEach(lines);
      told = whole;
      if (over) {
        return;
      }
      if (now.obstacle() != null) {
        throw new KatibException(now.obstacle());
      }
      now.notes().stream().filter(notes::add).forEach(terminal::say);
    }
  }
}
