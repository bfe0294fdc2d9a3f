package io.katib4j.tune.internal.display;

import static java.util.stream.Collectors.joining;

import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.internal.engine.RankedPoint;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Latest;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.run.Text;
import io.katib4j.tune.internal.spec.Study;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One step of progress.
 *
 * @param winner finds the best point, which in a long search takes time
 * @param finished the trials that ended since the step before
 * @param notes the notes that are new since then
 * @param changed whether anything but the time has moved
 */
public record Update(
    Snapshot snapshot,
    int done,
    int running,
    int failed,
    Supplier<Optional<RankedPoint>> winner,
    @Nullable Duration timeLeft,
    List<TrialRecord> finished,
    List<String> notes,
    boolean changed) {

  public @Nullable RankedPoint first() {
    return winner.get().orElse(null);
  }

  /** Returns the budget, or the number of trials if the budget was lowered below it. */
  public int total() {
    return Math.max(snapshot.study().budget().maxTrials(), snapshot.trials().size());
  }

  public String summary() {
    return snapshot.study().name() + ": " + counts(3);
  }

  /** Returns the fullest summary that fits, where the latest values have made it longer. */
  String summary(int width) {
    return Text.line(
        Latest.trials(snapshot).isEmpty()
            ? summary()
            : Stream.of(summary(), counts(3))
                .filter(line -> line.length() <= width)
                .findFirst()
                .orElse(counts(1)),
        width);
  }

  /** Returns the latest objective of the first running trials, or nothing. */
  private String latest(int most) {
    List<String> values =
        Latest.trials(snapshot).stream()
            .map(trial -> Latest.of(trial).get(snapshot.study().goal().metric()))
            .filter(Objects::nonNull)
            .map(Text::number)
            .toList();
    return values.isEmpty()
        ? ""
        : values.stream()
            .limit(most)
            .collect(joining(", ", " (at ", values.size() > most ? ", ...)" : ")"));
  }

  private String counts(int mostLatest) {
    Study study = snapshot.study();
    int max = total();
    RankedPoint first = first();
    return done
        + (max == Integer.MAX_VALUE ? "" : "/" + max)
        + " done, "
        + running
        + " running"
        + latest(mostLatest)
        + ", "
        + failed
        + " failed"
        + (first == null
            ? ""
            : ", best "
                + Text.line(study.goal().metric(), 30)
                + " "
                + Text.number(first.summary().objective(study.goal())))
        + left();
  }

  private String left() {
    if (timeLeft == null || isLast()) {
      return "";
    }
    // Until a trial has ended, nothing but the budget is known.
    return Duration.ZERO.equals(snapshot.budgetLeft())
        ? ", time is up"
        : (done == 0 ? ", up to " : ", about ") + Text.duration(timeLeft) + " left";
  }

  public boolean isLast() {
    return snapshot.state() != ExperimentState.RUNNING;
  }
}
