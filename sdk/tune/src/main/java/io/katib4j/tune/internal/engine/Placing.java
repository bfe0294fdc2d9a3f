package io.katib4j.tune.internal.engine;

import java.util.List;
import java.util.Map;

/**
 * One point's place in a {@link Leaderboard}.
 *
 * @param trials all that ran it or are running it, by repeat
 * @param summary a trial with the point's estimate and the means of its other metrics, under the
 *     number and name of {@code typical}
 * @param typical the trial that stands for it
 * @param runs how many results the estimate rests on
 * @param margin half the width of the estimate's 95% interval, or NaN if there is none
 * @param gapMargin the same for its distance from the first point
 */
public record Placing(
    List<TrialRecord> trials,
    TrialRecord summary,
    TrialRecord typical,
    int runs,
    double margin,
    double gapMargin) {
  public Map<String, String> parameters() {
    return typical.parameters();
  }
}
