package io.katib4j.internal.trainer;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.katib4j.proto.Observation;
import java.time.Instant;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Sends a status when it has changed, and retries. It is for one thread. */
final class Updates {
  /** Each update is a write to the API server, of which all jobs share five a second. */
  private static final long INTERVAL_NANOS = SECONDS.toNanos(5);

  private static final long FIRST_PAUSE_NANOS = MILLISECONDS.toNanos(250);

  private final JobStatus status = new JobStatus();
  private final Endpoint endpoint;
  private final LongSupplier clock;
  private final Consumer<String> limits;
  private @Nullable Progress progress;
  private boolean unsent;
  private boolean provisional;
  private boolean warnedOfLimits;
  private long dueNanos;
  private long retryNanos;
  private int failures;
  private Endpoint.@Nullable Failure failure;

  Updates(Endpoint endpoint, LongSupplier clock, Consumer<String> limits) {
    this.endpoint = endpoint;
    this.clock = clock;
    this.limits = limits;
    this.dueNanos = clock.getAsLong();
    this.retryNanos = dueNanos;
  }

  /** Takes the values that are new. Of several under one name, the latest counts. */
  void take(Collection<Observation> values, @Nullable Progress now) {
    Map<String, Observation> latest = new LinkedHashMap<>();
    for (Observation each : values) {
      latest.merge(each.name(), each, (a, b) -> a.time().compareTo(b.time()) > 0 ? a : b);
    }
    for (Observation each : latest.values()) {
      if (status.put(each.name(), each.value())) {
        unsent = true;
      } else if (!warnedOfLimits) {
        warnedOfLimits = true;
        limits.accept(JobStatus.leftOut(each.name()));
      }
    }
    unsent |= !Objects.equals(now, progress);
    progress = now;
  }

  /**
   * Sets whether values go out as text that is no number. An OptimizationJob ranks whatever status
   * it has last, and would take a stale number for the result if the last update were lost.
   */
  void setProvisional(boolean now) {
    unsent |= now != provisional && !status.isEmpty();
    provisional = now;
  }

  /**
   * Sends the status if that is due.
   *
   * @param awaited whether a flush waits for it, which lifts the interval
   * @return whether nothing is left to send
   */
  boolean send(boolean awaited) {
    if (unsent && clock.getAsLong() - (awaited ? retryNanos : dueNanos) >= 0) {
      try {
        endpoint.post(status.json(provisional, progress, clock.getAsLong(), Instant.now()));
        failure = null;
        failures = 0;
      } catch (Endpoint.Failure e) {
        failure = e;
        failures++;
      } catch (RuntimeException e) {
        // Such as when the process has no file descriptor left.
        failure = new Endpoint.Failure(e + ".", true);
        failures++;
      }
      long now = clock.getAsLong();
      unsent = failure != null && failure.passing;
      dueNanos = now + INTERVAL_NANOS;
      retryNanos = now + (unsent ? FIRST_PAUSE_NANOS << Math.min(failures - 1, 2) : 0);
    }
    return !unsent;
  }

  /** Gives an update that was refused another try. */
  void repeatRefused() {
    unsent |= failure != null;
  }

  /** Returns why the last update failed, or null if it arrived. */
  @Nullable String failure() {
    return failure == null ? null : failure.getMessage();
  }

  /** Returns whether more is wrong than one update that a retry may mend. */
  boolean isFailing() {
    return failure != null && (failures > 1 || !failure.passing);
  }
}
