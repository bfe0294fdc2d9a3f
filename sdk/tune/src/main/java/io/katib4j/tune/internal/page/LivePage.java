package io.katib4j.tune.internal.page;

import static java.util.Comparator.comparingLong;
import static java.util.Objects.requireNonNull;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.Maps;
import io.katib4j.KatibException;
import io.katib4j.internal.Clock;
import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.analysis.Importance;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Run;
import io.katib4j.tune.internal.run.Snapshot;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The page of a running experiment. It keeps what is dear to get, and gets it again the less often
 * the longer that took: a read may be of memory, or through a pod that has to start first.
 */
final class LivePage {
  private static final Duration READING = Duration.ofSeconds(1);
  private static final Duration RETRY = Duration.ofSeconds(30);
  private static final int LOG_CHARACTERS = 20_000;

  private final Run run;
  private final Clock clock;
  private final Map<Integer, Reading> running = new HashMap<>();
  private final Cache<TrialRecord, Map<String, List<MetricPoint>>> finished =
      CacheBuilder.newBuilder()
          .concurrencyLevel(1)
          .maximumWeight(500_000)
          .<TrialRecord, Map<String, List<MetricPoint>>>weigher(
              (trial, all) -> all.values().stream().mapToInt(List::size).sum())
          .build();
  private final Cache<TrialRecord, String> logs = CacheBuilder.newBuilder().maximumSize(50).build();
  private @Nullable Snapshot shown;
  private @Nullable Importance importance;
  private int fittedTo;
  private long refitNanos;
  private Duration fitting = Duration.ZERO;
  private @Nullable KatibException failure;
  private long failedNanos;

  LivePage(Run run) {
    this.run = run;
    this.clock = run.clock();
  }

  /** Takes in the news, and returns whether there is any to show. */
  boolean update(Snapshot snapshot) {
    Snapshot now = snapshot.withSpent(0);
    boolean retry = failure != null && clock.passed(failedNanos, RETRY);
    failure = retry ? null : failure;
    boolean moved = !now.equals(shown);
    shown = now;
    boolean grown = readRunning(now);
    boolean fitted = fit(now);
    return retry || moved || grown || fitted;
  }

  String render(long edition, String pulse) {
    Snapshot now = requireNonNull(shown);
    return new HtmlReport(now.masked(), requireNonNull(importance), /* live= */ true)
        .live(this::curves, this::log, edition, pulse, fittedTo);
  }

  int trials() {
    return requireNonNull(shown).trials().size();
  }

  /** Returns how long the last update spent on the importance, which has its own pace. */
  Duration fitting() {
    return fitting;
  }

  /** Fits anew when the trials have doubled, and otherwise for at most 1% of the time. */
  private boolean fit(Snapshot now) {
    int count = now.finished();
    long start = clock.nanos();
    fitting = Duration.ZERO;
    if (importance != null
        && (count == fittedTo || (count < 2 * fittedTo && start - refitNanos < 0))) {
      return false;
    }
    importance = new Importance(now.study(), now.trials());
    Map<String, Double> unused = importance.shares();
    fittedTo = count;
    fitting = clock.since(start);
    refitNanos = start + 100 * fitting.toNanos();
    return true;
  }

  /** Reads those that have waited longest, as far as the time goes. */
  private boolean readRunning(Snapshot now) {
    Map<Integer, Reading> before = Map.copyOf(running);
    running.clear();
    long start = clock.nanos();
    for (TrialRecord trial : now.trials()) {
      if (trial.state() == TrialState.RUNNING) {
        Reading unread = new Reading(trial, Map.of(), start - RETRY.toNanos(), 0);
        running.put(trial.number(), before.getOrDefault(trial.number(), unread));
      }
    }
    Map<Integer, TrialRecord> records = Maps.uniqueIndex(now.trials(), TrialRecord::number);
    boolean grown = false;
    for (Reading last : running.values().stream().sorted(comparingLong(Reading::nanos)).toList()) {
      TrialRecord trial = requireNonNull(records.get(last.trial.number()));
      long begun = clock.nanos();
      // A record shows the latest declared metrics, so one that stays the same has little news.
      long pause = last.took * running.size() * (trial.equals(last.trial) ? 40 : 4);
      if (failure == null && !clock.passed(start, READING) && begun - last.nanos >= pause) {
        try {
          Map<String, List<MetricPoint>> curves = read(() -> thinned(trial));
          running.put(trial.number(), new Reading(trial, curves, begun, clock.nanos() - begun));
          grown |= !curves.equals(last.curves);
        } catch (KatibException e) {
          return true;
        }
      }
    }
    return grown;
  }

  private Map<String, List<MetricPoint>> curves(TrialRecord trial) {
    if (trial.state().isFinished()) {
      return finished.asMap().computeIfAbsent(trial, key -> read(() -> thinned(trial)));
    }
    Reading last = running.get(trial.number());
    // With nothing to show, it says why if a read has failed.
    return last == null || last.curves.isEmpty() ? read(Map::of) : last.curves;
  }

  private String log(TrialRecord trial) {
    return logs.asMap()
        .computeIfAbsent(
            trial,
            key -> {
              String log = requireNonNull(shown).mask(read(() -> run.log(trial, 0)));
              return log.substring(Math.max(0, log.length() - LOG_CHARACTERS));
            });
  }

  /** After a failure nothing is read for a while, since each read could wait as long. */
  private <T> T read(Supplier<T> source) {
    if (failure != null) {
      throw failure;
    }
    try {
      return source.get();
    } catch (KatibException e) {
      failure = e;
      failedNanos = clock.nanos();
      throw e;
    }
  }

  private Map<String, List<MetricPoint>> thinned(TrialRecord trial) {
    run.requireRoomToRead();
    Map<String, List<MetricPoint>> curves = new LinkedHashMap<>();
    run.histories(trial).forEach((name, points) -> curves.put(name, thin(points)));
    return curves;
  }

  private static List<MetricPoint> thin(List<MetricPoint> history) {
    return history.size() <= Curves.MAX_POINTS
        ? history
        : Curves.thin(
                history.stream()
                    .map(each -> new Plot.Point((double) each.step(), each.value()))
                    .toList(),
                Curves.MAX_POINTS)
            .stream()
            .map(point -> new MetricPoint(Instant.EPOCH, point.y(), (long) point.x()))
            .toList();
  }

  /** A running trial's curves, with when they were read and how many nanoseconds that took. */
  private record Reading(
      TrialRecord trial, Map<String, List<MetricPoint>> curves, long nanos, long took) {}
}
