package io.katib4j.internal.report;

import io.katib4j.ReportCounters;

/** A reporter whose clock the test sets. It delivers nothing. */
public final class TimedRecorder extends Recorder {
  public long millis;

  public TimedRecorder() {
    super(false);
  }

  @Override
  long nowMicros() {
    return millis * 1000;
  }

  @Override
  public void flush() {}

  @Override
  public ReportCounters counters() {
    return counters(0, 0);
  }

  @Override
  public void close() {}
}
