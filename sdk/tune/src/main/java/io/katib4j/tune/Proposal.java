package io.katib4j.tune;

import io.katib4j.Parameters;
import io.katib4j.internal.Values;
import io.katib4j.tune.internal.engine.Repeats;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.local.AskTellExperiment;
import java.util.Map;

/** Parameters that an {@link Optimizer} wants tried. Immutable. */
public final class Proposal implements Parameters {
  final AskTellExperiment askTell;
  final AskTellExperiment.Open open;
  private final TrialRecord trial;
  private final Values values;

  Proposal(AskTellExperiment askTell, AskTellExperiment.Open open) {
    this.askTell = askTell;
    this.open = open;
    this.trial = open.record;
    this.values = askTell.study().values(trial.parameters());
  }

  /** Returns the name of its trial in the result. */
  public String name() {
    return trial.name();
  }

  /** Returns its place in the order of asking, from 1. */
  public int number() {
    return trial.number();
  }

  /** Returns how many proposals had these parameters before, as {@code trial.repeat()} does. */
  public int repeat() {
    return askTell.repeatOf(trial);
  }

  /** Returns the seed that all proposals of that repeat share, as {@code trial.seed()} does. */
  public long seed() {
    return Repeats.seed(askTell.study(), repeat());
  }

  /** Returns every active parameter and constant as text, in the order they were declared. */
  @Override
  public Map<String, String> parameters() {
    return values.parameters();
  }

  @Override
  public String getString(String name) {
    return values.getString(name);
  }

  @Override
  public String toString() {
    return name() + parameters();
  }
}
