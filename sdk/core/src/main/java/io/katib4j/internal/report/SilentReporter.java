package io.katib4j.internal.report;

import io.katib4j.ReportCounters;

/** Checks its arguments and keeps nothing. */
final class SilentReporter extends Recorder {
  SilentReporter() {
    super(false);
  }

  @Override
  void append(Series series, long step, long nowMicros, int kind, long bits) {}

  @Override
  public void flush() {}

  @Override
  public ReportCounters counters() {
    return counters(0, 0);
  }

  @Override
  public void close() {
    closed = true;
  }
}
