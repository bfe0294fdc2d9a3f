package io.katib4j.internal.report;

import io.katib4j.KatibException;
import io.katib4j.MetricsReporter;
import io.katib4j.ReportCounters;
import java.util.function.Supplier;

/** A reporter that a trial has built. It may outlive that trial, so each call looks for its own. */
final class CurrentReporter extends Forwarding implements MetricsReporter {
  private final Supplier<MetricsReporter> current;
  private volatile boolean closed;

  CurrentReporter(Supplier<MetricsReporter> current) {
    this.current = current;
  }

  @Override
  protected MetricsReporter target() {
    if (closed) {
      throw new KatibException(
          "Cannot report: the reporter is closed. Finish reporting before close.");
    }
    return current.get();
  }

  @Override
  public void flush() {
    if (!closed) {
      target().flush();
    }
  }

  @Override
  public ReportCounters counters() {
    return current.get().counters();
  }

  @Override
  public void close() {
    flush();
    closed = true;
  }
}
