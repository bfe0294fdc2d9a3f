package io.katib4j.tune;

import io.katib4j.Parameters;
import io.katib4j.internal.Values;
import io.katib4j.tune.internal.display.Verdict;
import io.katib4j.tune.internal.engine.Leaderboard;
import io.katib4j.tune.internal.engine.RankedPoint;
import io.katib4j.tune.internal.run.Text;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/** What is known of one point's first objective. See {@link ExperimentResult#ranking}. */
public final class Estimate implements Parameters {
  private final RankedPoint placing;
  private final Leaderboard board;
  private final Values values;
  private final List<TrialResult> trials;

  Estimate(RankedPoint placing, Leaderboard board, Values values, List<TrialResult> trials) {
    this.placing = placing;
    this.board = board;
    this.values = values;
    this.trials = trials;
  }

  /**
   * Returns what fresh runs of the point are expected to give. It is not the plain mean of its
   * trials, which were lucky if it was picked. Without repeats it is the one value that was seen.
   */
  public double mean() {
    return board.mean(placing);
  }

  /**
   * Returns the low end of a 95% interval for that mean, or NaN if no point has been repeated.
   * Where noise grows with the value, the mean is not in its middle.
   */
  public double low() {
    return board.interval(placing).low();
  }

  /** Returns the high end of that interval, or NaN. */
  public double high() {
    return board.interval(placing).high();
  }

  /**
   * Returns whether it is not shown to be worse than the first point, as none is without repeats.
   */
  public boolean isTiedWithBest() {
    return board.isTied(placing);
  }

  /** Returns the trials of the point, by repeat. */
  public List<TrialResult> trials() {
    return trials;
  }

  /** Returns the active parameters as text, in the order they were declared. */
  @Override
  public Map<String, String> parameters() {
    return Collections.unmodifiableMap(placing.parameters());
  }

  @Override
  public boolean has(String name) {
    return values.has(name);
  }

  @Override
  public String getString(String name) {
    return values.getString(name);
  }

  @Override
  public String toString() {
    return Verdict.estimate(board, placing) + " with " + Text.parameters(placing.typical());
  }
}
