package io.katib4j.tune.internal.command;

import io.katib4j.Objective;
import io.katib4j.tune.Experiment;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.TuneSpec;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Backend;
import io.katib4j.tune.internal.run.Run;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Invocation;
import io.katib4j.tune.internal.spec.Study;
import java.util.function.UnaryOperator;

/** What the commands need of the API's objects, and a program does not. {@code Cli} supplies it. */
public interface Insides {
  Backend backend(KatibClient client);

  /** Finds an experiment, as {@link KatibClient#get} does. */
  Run find(KatibClient client, String name);

  /** Returns a spec whose command runs in a directory of its own. */
  TuneSpec withCommand(TuneSpec spec, Invocation command);

  /** Returns the study as {@link KatibClient#tune} would store it. */
  Study study(TuneSpec spec, Objective objective);

  Experiment experiment(Run run);

  ExperimentResult result(Run run, Snapshot snapshot);

  TrialResult trial(Run run, Snapshot snapshot, TrialRecord trial);

  /** Changes several parts of a budget together. */
  void changeBudget(Experiment experiment, UnaryOperator<Budget> change);
}
