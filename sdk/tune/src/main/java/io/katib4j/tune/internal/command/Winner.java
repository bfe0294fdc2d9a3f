package io.katib4j.tune.internal.command;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.KatibException;
import io.katib4j.internal.program.Words;
import io.katib4j.internal.trial.Placeholders;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.internal.Disk;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.display.Exports;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Run;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Invocation;
import io.katib4j.tune.internal.spec.Study;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The best trial as JSON, with all that the next step of a pipeline needs. */
record Winner(Views views, boolean onCluster) {
  int print(String name, @Nullable Path folder, boolean exact) {
    Run run = views.find(name);
    Snapshot snapshot = run.snapshot();
    if (!exact) {
      Namesakes.requireNewest(views.backend(), snapshot);
    }
    TrialRecord best = snapshot.best();
    if (best == null) {
      return OneTrial.missing(views.terminal(), name, "best");
    }
    Study study = snapshot.study();
    TrialResult trial = views.insides().trial(run, snapshot, best);
    Path output = output(trial, folder);
    ObjectNode json =
        Json.object().put("experiment", name).put("experimentState", snapshot.state().name());
    json.setAll(Exports.trial(snapshot, run, best));
    json.set("constants", Exports.typed(study.constants()));
    json.put("seed", trial.seed()).put("output", Objects.toString(output, null));
    json.putNull("command").putNull("directory").putNull("gain");
    Invocation command = study.command();
    if (command != null && !command.words().isEmpty()) {
      json.set("command", Json.tree(filled(study, command, best, trial, output)));
      json.put("directory", onCluster ? null : command.directory());
    }
    views
        .insides()
        .result(run, snapshot)
        .gainOverBaseline()
        .ifPresent(
            gain ->
                json.putObject("gain")
                    .put("mean", gain.mean())
                    .put("low", Double.isNaN(gain.low()) ? null : Double.valueOf(gain.low()))
                    .put("high", Double.isNaN(gain.high()) ? null : Double.valueOf(gain.high()))
                    .put("shown", gain.isShown()));
    views.terminal().json(json);
    return Exit.OK;
  }

  /** A cluster's own copy would go when this JVM exits. */
  private @Nullable Path output(TrialResult trial, @Nullable Path folder) {
    if (folder != null) {
      return trial.copyOutputTo(Disk.absolute(folder));
    } else if (!onCluster) {
      return trial.outputDirectory();
    }
    try {
      return trial.copyOutputTo(Disk.absolute(Path.of(trial.name())));
    } catch (KatibException e) {
      views.terminal().say(String.valueOf(e.getMessage()));
      return null;
    }
  }

  private static List<String> filled(
      Study study, Invocation command, TrialRecord best, TrialResult trial, @Nullable Path output) {
    Map<String, String> parameters = study.withConstants(study.written(best.parameters()));
    Map<String, String> values = Placeholders.of(parameters);
    command.files().forEach((name, path) -> values.put("trialFiles." + name, path));
    values.put("trial.output", Objects.toString(output, "${trial.output}"));
    values.put("trial.repeat", Integer.toString(trial.repeat()));
    values.put("trial.seed", Long.toString(trial.seed()));
    return Words.fill(command.words(), values, parameters, study.dialect());
  }
}
