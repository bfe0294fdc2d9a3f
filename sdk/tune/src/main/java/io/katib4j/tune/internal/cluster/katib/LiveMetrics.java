package io.katib4j.tune.internal.cluster.katib;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.katib4j.internal.Clock;
import io.katib4j.internal.Log;
import io.katib4j.internal.Threads;
import io.katib4j.proto.DbManagerClient;
import io.katib4j.proto.DbManagerException;
import io.katib4j.proto.Observation;
import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.local.History;
import io.katib4j.tune.internal.run.Latest;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Goal;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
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
  private static final String ACTION = "read its latest metrics";
  private final DbManagerAccess dbManager;
  private final @Nullable Supplier<Map<String, Map<String, Double>>> host;
  private final BooleanSupplier lacksQuota;
  private final Clock clock;
  private volatile Reading reading;
  private volatile boolean overQuota;
  private @Nullable Thread reader;

  /**
   * Reads from the {@code host}, by trial and metric, if it can be asked, and otherwise from
   * Katib's database.
   */
  LiveMetrics(
      DbManagerAccess dbManager,
      @Nullable Supplier<Map<String, Map<String, Double>>> host,
      BooleanSupplier lacksQuota,
      Clock clock) {
    this.host = host;
    this.lacksQuota = lacksQuota;
    this.dbManager = dbManager;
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
        snapshot.trials().stream().map(known::addTo).toList(),
        snapshot.notes(),
        snapshot.obstacle());
  }

  private synchronized @Nullable Thread startIfDue(Snapshot snapshot) {
    if (!overQuota && lacksQuota.getAsBoolean()) {
      // Trials come first.
      overQuota = true;
      Threads.daemon("katib4j-live-metrics", dbManager::freePod);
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
    try {
      if (host != null) {
        return fromHost(host.get());
      }
      return dbManager.with(ACTION, isLong && !overQuota, client -> read(client, running, goal));
    } catch (RuntimeException e) {
      if (!isLong) {
        return new Reading(Map.of(), "", clock.nanos(), INTERVAL);
      }
      String problem =
          e.getMessage()
              + (overQuota && host == null
                  ? " No relay pod is started for it, since trials need the quota."
                  : "");
      Log.info(problem);
      Duration pause = reading.problem().isEmpty() ? FIRST_RETRY : reading.pause().multipliedBy(2);
      return new Reading(
          Map.of(), problem, clock.nanos(), Collections.min(List.of(pause, LAST_RETRY)));
    }
  }

  private Reading fromHost(Map<String, Map<String, Double>> latest) {
    Map<String, Map<String, MetricPoint>> points = new HashMap<>();
    latest.forEach(
        (trial, values) ->
            new TreeMap<>(values)
                .forEach(
                    (metric, value) ->
                        points
                            .computeIfAbsent(trial, name -> new LinkedHashMap<>())
                            .put(metric, new MetricPoint(Instant.EPOCH, value, 0))));
    return new Reading(points, "", clock.nanos(), INTERVAL);
  }

  private Reading read(DbManagerClient client, List<TrialRecord> running, Goal goal)
      throws DbManagerException {
    long start = clock.nanos();
    Map<String, Map<String, MetricPoint>> points = new HashMap<>();
    for (TrialRecord trial : running) {
      Map<String, MetricPoint> latest = new LinkedHashMap<>();
      for (String metric : goal.tracked()) {
        MetricPoint before = reading.points().getOrDefault(trial.name(), Map.of()).get(metric);
        MetricPoint point =
            before == null ? null : last(client, trial, metric, before.time().toString());
        // The bound is inclusive, so no row means that a new attempt has removed it.
        point = point != null ? point : last(client, trial, metric, "");
        if (point != null) {
          latest.put(metric, point);
        }
      }
      points.put(trial.name(), latest);
    }
    // Katib's table has no index and serves everyone, so this takes at most a tenth of its time.
    Duration pause = Collections.max(List.of(INTERVAL, clock.since(start).multipliedBy(9)));
    return new Reading(points, "", clock.nanos(), pause);
  }

  private static @Nullable MetricPoint last(
      DbManagerClient client, TrialRecord trial, String metric, String from)
      throws DbManagerException {
    List<Observation> rows = client.get(trial.name(), metric, from, "", DbManagerAccess.TIMEOUT);
    // MySQL also returns the metric's namesakes in other cases.
    return rows.stream()
        .filter(row -> row.name().equals(metric))
        .map(History::point)
        .filter(Objects::nonNull)
        .reduce((first, second) -> second)
        .map(point -> new MetricPoint(point.time(), point.value(), 0))
        .orElse(null);
  }

  /**
   * What one round found.
   *
   * @param points by trial and metric
   * @param pause how long after {@code nanos} the next is due
   */
  private record Reading(
      Map<String, Map<String, MetricPoint>> points, String problem, long nanos, Duration pause) {
    TrialRecord addTo(TrialRecord trial) {
      if (trial.state() != TrialState.RUNNING) {
        return trial;
      }
      Map<String, Double> values = new LinkedHashMap<>();
      points
          .getOrDefault(trial.name(), Map.of())
          .forEach((name, point) -> values.put(name, point.value()));
      return problem.isEmpty()
          ? Latest.add(trial, values)
          : trial.withMessage((trial.message() + " " + problem).strip());
    }
  }
}
