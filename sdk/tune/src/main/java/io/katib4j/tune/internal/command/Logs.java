package io.katib4j.tune.internal.command;

import com.fasterxml.jackson.databind.node.ObjectNode;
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
      // Backends stream only the log of rank 0.
      run.follow(record, () -> trial.log(rank), POLL, lines, terminal::say);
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

      if (told.add("")) {
        terminal.say("Waiting for the first trial.");
      }
      snapshot.tell(told, terminal::say);
      snapshot = run.poll(POLL);
    }
    return snapshot;
  }
}
