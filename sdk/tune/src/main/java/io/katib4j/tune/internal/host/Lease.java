package io.katib4j.tune.internal.host;

import io.katib4j.internal.Clock;
import io.katib4j.internal.trial.ExitCodes;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.local.Launcher.Outcome;
import io.katib4j.tune.internal.porter.FileService;
import io.katib4j.tune.internal.run.Deaths;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One attempt in the hands of a pool's workers, for as long as they are heard from. */
final class Lease {
  /** Longer than a worker goes on when it hears nothing, and than a driver takes to restart. */
  static final Duration TERM = Duration.ofSeconds(45);

  /** How long the others have to tell of their own ends, once one worker has ended badly. */
  private static final Duration GRACE = Duration.ofSeconds(5);

  private static final String FOLLOW = "Another worker of the trial has ended.";

  final TrialRecord trial;
  final int repeat;
  final int attempt;
  final List<Holder> ranks;

  /** Whether the driver has been given its outcome. */
  boolean delivered;

  private final Clock clock;
  private final Consumer<Outcome> done;
  private @Nullable String stop;
  private long stopNanos;

  /** One rank's part. */
  static final class Holder {
    /** Null until the worker of an adopted attempt has spoken. */
    @Nullable String worker;

    long heardNanos;
    FileService.@Nullable Ending ending;
  }

  Lease(
      TrialRecord trial,
      int repeat,
      int attempt,
      int workers,
      Clock clock,
      Consumer<Outcome> done) {
    this.trial = trial;
    this.repeat = repeat;
    this.attempt = attempt;
    this.clock = clock;
    this.done = done;
    this.ranks = Stream.generate(Holder::new).limit(workers).toList();
    ranks.forEach(each -> each.heardNanos = clock.nanos());
  }

  void askToStop(String reason) {
    stop = reason;
    stopNanos = clock.nanos();
  }

  /** Returns why its workers should end it now, or null. */
  @Nullable String order() {
    boolean broken =
        ranks.stream()
            .anyMatch(
                each ->
                    each.ending != null
                        && each.ending.exit() != 0
                        && clock.passed(each.heardNanos, GRACE));
    return stop != null ? stop : broken ? FOLLOW : null;
  }

  /** Gives the driver its outcome, once every worker has ended or one has fallen silent. */
  void review() {
    boolean lapsed =
        (stop != null && clock.passed(stopNanos, TERM))
            || ranks.stream()
                .anyMatch(each -> each.ending == null && clock.passed(each.heardNanos, TERM));
    if (!delivered && (lapsed || ranks.stream().allMatch(each -> each.ending != null))) {
      delivered = true;
      done.accept(outcome(lapsed));
    }
  }

  private Outcome outcome(boolean lapsed) {
    List<FileService.Ending> endings =
        ranks.stream().map(each -> each.ending).filter(Objects::nonNull).toList();
    if (stop != null) {
      String words =
          endings.stream().map(FileService.Ending::reason).collect(Collectors.joining("\n"));
      return new Outcome(words.startsWith(stop) ? endings.get(0).reason() : stop, false);
    }
    for (int rank = 0; rank < ranks.size(); rank++) {
      FileService.Ending ending = ranks.get(rank).ending;
      if (ending != null
          && !List.of(0, ExitCodes.TERMINATED, ExitCodes.FOLLOWED).contains(ending.exit())
          && !ending.reason().startsWith(FOLLOW)) {
        return new Outcome(
            ranks.size() > 1 ? Deaths.ofRank(rank, ending.reason()) : ending.reason(), false);
      }
    }
    return lapsed || endings.stream().anyMatch(each -> each.exit() != 0)
        ? new Outcome("Its worker was evicted, or fell silent.", false, true, "")
        : new Outcome(
            null,
            false,
            false,
            endings.stream()
                .map(FileService.Ending::reason)
                .distinct()
                .collect(Collectors.joining(" ")));
  }
}
