package io.katib4j.tune;

import io.katib4j.Objective;
import io.katib4j.tune.internal.bundle.CommandRecord;
import io.katib4j.tune.internal.command.Exit;
import io.katib4j.tune.internal.command.Insides;
import io.katib4j.tune.internal.command.Parser;
import io.katib4j.tune.internal.command.Terminal;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Backend;
import io.katib4j.tune.internal.run.Run;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Invocation;
import io.katib4j.tune.internal.spec.Study;
import java.util.function.UnaryOperator;

/** The {@code katib4j} command, which shows and steers experiments. {@code --help} describes it. */
public final class Cli {
  static final Insides INSIDES =
      new Insides() {
        @Override
        public Backend backend(KatibClient client) {
          return client.backend();
        }

        @Override
        public Run find(KatibClient client, String name) {
          return client.find(name);
        }

        @Override
        public TuneSpec withCommand(TuneSpec spec, Invocation command) {
          return new TuneSpec(spec, command);
        }

        @Override
        public Study study(TuneSpec spec, Objective objective) {
          return CommandRecord.of(spec.study, spec.files, objective);
        }

        @Override
        public Experiment experiment(Run run) {
          return new Experiment(run);
        }

        @Override
        public ExperimentResult result(Run run, Snapshot snapshot) {
          return new ExperimentResult(run, snapshot);
        }

        @Override
        public TrialResult trial(Run run, Snapshot snapshot, TrialRecord trial) {
          return new TrialResult(run, snapshot, trial);
        }

        @Override
        public void changeBudget(Experiment experiment, UnaryOperator<Budget> change) {
          experiment.changeBudget(change);
        }
      };

  private Cli() {}

  /** Runs one command, and ends the JVM with its exit code unless that is 0. */
  public static void main(String[] args) {
    Terminal terminal = Terminal.system();
    int status;
    System.setErr(terminal.forLibrary());
    try {
      status = Parser.run(terminal, INSIDES, args);
    } finally {
      System.setErr(terminal.err());
    }
    if (status != Exit.OK) {
      System.exit(status);
    }
  }
}
