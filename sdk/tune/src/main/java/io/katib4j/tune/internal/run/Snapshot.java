package io.katib4j.tune.internal.run;

import static java.util.Objects.requireNonNullElse;

import io.katib4j.KatibException;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.engine.Leaderboard;
import io.katib4j.tune.internal.engine.RankedPoint;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.spec.Study;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An experiment at one moment.
 *
 * @param message why it ended
 * @param notes what holds it up now, and may heal
 * @param obstacle what it cannot get past, which ends a wait with an exception
 * @param spentMillis while it runs, how much of its time budget is used, by its backend's count
 */
public record Snapshot(
    Study study,
    ExperimentState state,
    String message,
    List<TrialRecord> trials,
    List<String> notes,
    @Nullable String obstacle,
    long spentMillis) {
  private static final int SHORTEST_SECRET = 8;

  public Snapshot(
      Study study,
      ExperimentState state,
      String message,
      List<TrialRecord> trials,
      List<String> notes,
      @Nullable String obstacle) {
    this(study, state, message, trials, notes, obstacle, 0);
  }

  /** Makes one that nothing holds up. */
  public Snapshot(Study study, ExperimentState state, String message, List<TrialRecord> trials) {
    this(study, state, message, trials, List.of(), null);
  }

  public Snapshot withSpent(long millis) {
    return new Snapshot(study, state, message, trials, notes, obstacle, millis);
  }

  public Snapshot withNotes(List<String> more) {
    List<String> all = Stream.concat(notes.stream(), more.stream()).toList();
    return new Snapshot(study, state, message, trials, all, obstacle, spentMillis);
  }

  /** Returns what is left of the time budget of one that runs, or null if it has none. */
  public @Nullable Duration budgetLeft() {
    Long limit = study.budget().timeMillis();
    return limit == null ? null : Duration.ofMillis(Math.max(0, limit - spentMillis));
  }

  /** Returns a trial of the best point; the earliest among equals. */
  public @Nullable TrialRecord best() {

    RankedPoint first = leaderboard().first();
    return first == null ? null : first.typical();
  }

  /** Ranks the points. With repeats, each call fits a model. */
  public Leaderboard leaderboard() {
    return new Leaderboard(study, trials);
  }

  public int count(TrialState wanted) {
    return (int) trials.stream().filter(trial -> trial.state() == wanted).count();
  }

  public int missedDecisions() {
    return trials.stream().mapToInt(TrialRecord::missedDecisions).sum();
  }

  /** Returns by how many steps each stopped trial fell short of the next length that others had. */
  public long stepsSaved() {
    NavigableSet<Long> lengths =
        new TreeSet<>(trials.stream().map(TrialRecord::length).filter(Objects::nonNull).toList());
    return trials.stream()
        .filter(trial -> !trial.isSkipped())
        .map(TrialRecord::stoppedAt)
        .filter(Objects::nonNull)
        .mapToLong(step -> requireNonNullElse(lengths.ceiling(step), step) - step)
        .sum();
  }

  /**
   * Returns it for sharing: a message that quotes a value of the spec's env has its name instead.
   */
  public Snapshot masked() {
    List<TrialRecord> shown =
        trials.stream().map(trial -> trial.withMessage(mask(trial.message()))).toList();
    return new Snapshot(study, state, mask(message), shown, notes, obstacle, spentMillis);
  }

  /** Does the same to any text. A short value would be found by chance, and is no secret. */
  public String mask(String text) {
    for (Map.Entry<String, String> each : study.resources().env().entrySet()) {
      text =
          each.getValue().length() < SHORTEST_SECRET
              ? text
              : text.replace(each.getValue(), "$" + each.getKey());
    }
    return text;
  }

  public int finished() {
    return (int) trials.stream().filter(trial -> trial.state().isFinished()).count();
  }

  /** Returns whether a trial has ended, or nothing runs it any more. */
  public boolean isOver(TrialRecord trial) {
    return state != ExperimentState.RUNNING
        || trials.stream()
            .anyMatch(each -> each.name().equals(trial.name()) && each.state().isFinished());
  }

  /** For one who waits: throws its obstacle, and passes on the notes that are not {@code told}. */
  public void tell(Set<String> told, Consumer<String> say) {
    notes.stream().filter(told::add).forEach(say);
    if (obstacle != null) {
      throw new KatibException(obstacle);
    }
  }
}
