package io.katib4j;

import io.katib4j.internal.Address;
import io.katib4j.internal.Checks;
import io.katib4j.internal.Names;
import io.katib4j.internal.report.Reporters;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Sends a trial's metrics to Katib in the background.
 *
 * <p>Reporting is safe from any thread, never waits for the network and never throws because of it.
 * Delivery is retried until {@link #close} or the end of the JVM; what cannot be delivered by then
 * is printed to standard output.
 *
 * <p>In a Kubeflow Trainer job, the first rank's latest values also go to the job's status. If that
 * fails there is a warning, and no exception.
 */
public interface MetricsReporter extends MetricSink, AutoCloseable {
  /** Returns a builder. What it leaves unset comes from system properties, then the environment. */
  static Builder builder() {
    return new Builder();
  }

  // Declared again, since a serializable method reference to an inherited method cannot be read
  // back by a class that was compiled when the method was here.

  @Override
  void reportMetrics(Map<String, ? extends Number> metrics);

  @Override
  void reportMetric(String name, double value);

  @Override
  void reportMetric(String name, float value);

  @Override
  void reportMetric(String name, long value);

  @Override
  void reportMetrics(Map<String, ? extends Number> metrics, long step);

  @Override
  void reportMetric(String name, double value, long step);

  @Override
  void reportMetric(String name, float value, long step);

  @Override
  void reportMetric(String name, long value, long step);

  /**
   * Tells how far training has come, in epochs, batches or any other unit. In a Kubeflow Trainer
   * job, the status then shows the percentage, and from the second call on the time left. In a
   * trial, {@code EarlyStopping.auto()} learns its length from it. More than {@code total} counts
   * as all.
   *
   * @throws IllegalArgumentException if {@code done} is negative, or {@code total} is below 1
   */
  default void reportProgress(long done, long total) {
    Checks.progress(done, total);
  }

  /**
   * Returns once everything reported before the call is stored.
   *
   * @throws KatibException if the deadline passes first, in which case delivery goes on, or if the
   *     server has refused points for good since the last flush
   */
  void flush();

  /** Returns the counts as they stand now. */
  ReportCounters counters();

  /**
   * Flushes and ends the reporter's threads. Closing again does nothing.
   *
   * @throws KatibException if points could not be stored; they are printed to standard output
   */
  @Override
  void close();

  /** Configures a {@link MetricsReporter}. */
  final class Builder {
    private @Nullable String trialName;
    private @Nullable Address address;
    private @Nullable ReportMode mode;
    private @Nullable Duration flushTimeout;
    private @Nullable Boolean thinning;
    private @Nullable Boolean firstRankOnly;

    private Builder() {}

    /** Sets the trial that the points belong to. Default: {@code KATIB_TRIAL_NAME}. */
    public Builder trialName(String trialName) {
      this.trialName = Names.checkStorable("trial name", trialName);
      return this;
    }

    /**
     * Sets the DB manager's {@code host:port}. Default: {@code KATIB_DB_MANAGER_ADDRESS}, or else
     * {@code katib-db-manager.kubeflow:6789}.
     *
     * @throws IllegalArgumentException if it is malformed
     */
    public Builder address(String address) {
      this.address = Address.parse(address);
      return this;
    }

    /** Sets where points go. Default: {@code KATIB4J_MODE}, or else {@link ReportMode#AUTO}. */
    public Builder mode(ReportMode mode) {
      this.mode = Checks.notNull("mode", mode);
      return this;
    }

    /**
     * Sets how long flush, close and exit wait. Default: {@code KATIB4J_FLUSH_TIMEOUT} seconds, or
     * else 30.
     */
    public Builder flushTimeout(Duration timeout) {
      this.flushTimeout = Checks.positive("flushTimeout", timeout);
      return this;
    }

    /**
     * Sets whether long histories are thinned to fit what Katib's controller can read. Default:
     * {@code KATIB4J_THINNING}, or else true. Without it, a trial that reports a tracked metric
     * more than about 60,000 times never finishes on Katib.
     */
    public Builder thinning(boolean thinning) {
      this.thinning = thinning;
      return this;
    }

    /**
     * Sets whether only the first rank reports, where a trial is several processes. Default: {@code
     * KATIB4J_FIRST_RANK_ONLY}. With neither set, it is true wherever Katib could collect the
     * points, since it merges those of all ranks.
     */
    public Builder firstRankOnly(boolean firstRankOnly) {
      this.firstRankOnly = firstRankOnly;
      return this;
    }

    /**
     * Makes the reporter, which starts to connect in the background. Inside a {@code tune()} trial,
     * one with no other destination reports to that trial, as {@link Katib} does.
     *
     * @throws IllegalArgumentException if a setting is malformed, or push has no trial name outside
     *     a Kubeflow Trainer job
     */
    public MetricsReporter build() {
      return Reporters.create(trialName, address, mode, flushTimeout, thinning, firstRankOnly);
    }
  }
}
