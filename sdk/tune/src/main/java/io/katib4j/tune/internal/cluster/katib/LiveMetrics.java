package io.katib4j.tune.internal.cluster.katib;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.katib4j.internal.Clock;
import io.katib4j.internal.Log;
import io.katib4j.internal.Threads;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Latest;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Goal;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The latest metrics of an experiment's running trials. They are read on another thread, and added
 * to a snapshot only after the engine has judged it.
 */
final class LiveMetrics {
  /** Shorter trials are not worth a pod. */
  static final Duration POD_AFTER = Duration.ofSeconds(10);

  static final Duration INTERVAL = Duration.ofSeconds(3);
  private static final Duration STALE = Duration.ofSeconds(30);
  private static final Duration FIRST_RETRY = Duration.ofSeconds(30);
  private static final Duration LAST_RETRY = Duration.ofMinutes(15);

  private final Histories histories;
  private final Runnable freePod;
  private final BooleanSupplier lacksQuota;
  private final Clock clock;
  private volatile Reading reading;
  private volatile boolean overQuota;
  private @Nullable Thread reader;

  LiveMetrics(Histories histories, Runnable freePod, BooleanSupplier lacksQuota, Clock clock) {
    this.histories = histories;
    this.freePod = freePod;
    this.lacksQuota = lacksQuota;
    this.clock = clock;
    this.reading = new Reading(Map.of(), "", clock.nanos(), Duration.ZERO);
  }

  /**
   * Returns the snapshot with what is known, and starts to read anew if that is due.
   *
   * @param patience how long to wait for a reading that this call starts
   */
  Snapshot addTo(Snapshot snapshot, Duration patience) {
    Thread started = startIfDue(snapshot);
    if (started != null) {
      try {
        NANOSECONDS.timedJoin(started, patience.toNanos());
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }
    Reading known = reading;
    if (clock.passed(known.nanos(), known.pause().plus(STALE))) {
      return snapshot;
    }
    return new Snapshot(
        snapshot.study(),
        snapshot.state(),
        snapshot.message(),
        known.addTo(snapshot),
        snapshot.notes(),
        snapshot.obstacle(),
        snapshot.spentMillis());
  }

  boolean isOverQuota() {
    return overQuota;
  }

  private synchronized @Nullable Thread startIfDue(Snapshot snapshot) {
    if (!overQuota && lacksQuota.getAsBoolean()) {
      // Trials come first.
      overQuota = true;
      Threads.daemon("katib4j-live-metrics", freePod);
      return null;
    }
    List<TrialRecord> running =
        snapshot.trials().stream().filter(trial -> trial.state() == TrialState.RUNNING).toList();
    if (running.isEmpty()
        || (reader != null && reader.isAlive())
        || !clock.passed(reading.nanos(), reading.pause())) {
      return null;
    }
    reader =
        Threads.daemon(
            "katib4j-live-metrics", () -> reading = read(running, snapshot.study().goal()));
    return reader;
  }

  private Reading read(List<TrialRecord> running, Goal goal) {
    boolean isLong =
        running.stream().anyMatch(trial -> trial.duration(clock).compareTo(POD_AFTER) >= 0);
    long start = clock.nanos();
    try {
      Map<String, Map<String, Double>> values =
          histories.latest(running, goal.tracked(), isLong && !overQuota);
      // Katib's table has no index and serves everyone, so this takes at most a tenth of its time.
      Duration pause = histories.readsRows() ? clock.since(start).multipliedBy(9) : INTERVAL;
      return new Reading(values, "", clock.nanos(), Collections.max(List.of(INTERVAL, pause)));
    } catch (RuntimeException e) {
      if (!isLong) {
        return new Reading(Map.of(), "", clock.nanos(), INTERVAL);
      }
      String problem =
          e.getMessage()
              + (overQuota && histories.readsRows()
                  ? " No relay pod is started for it, since trials need the quota."
                  : "");
      Log.info(problem);
      Duration pause = reading.problem().isEmpty() ? FIRST_RETRY : reading.pause().multipliedBy(2);
      return new Reading(
          Map.of(), problem, clock.nanos(), Collections.min(List.of(pause, LAST_RETRY)));
    }
  }

  /**
   * What one round found.
   *
   * @param values by trial and metric
   * @param pause how long after {@code nanos} the next is due
   */
  private record Reading(
      Map<String, Map<String, Double>> values, String problem, long nanos, Duration pause) {

    List<TrialRecord> addTo(Snapshot snapshot) {
      return problem.isEmpty()
          ? Latest.add(
              snapshot.trials(),
              snapshot.study().goal().tracked(),
              (trial, metric) -> values.getOrDefault(trial.name(), Map.of()).get(metric))
          : snapshot.trials().stream()
              .map(
                  trial ->
                      trial.state() == TrialState.RUNNING
                          ? trial.withMessage((trial.message() + " " + problem).strip())
                          : trial)
              .toList();
    }
  }
}
