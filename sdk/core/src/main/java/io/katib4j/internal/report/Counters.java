package io.katib4j.internal.report;

import io.katib4j.ReportCounters;

/** A reading of a reporter's counts, summed over its series. */
final class Counters implements ReportCounters {
  private final long sent;
  private final long givenUp;
  long kept;
  long thinned;
  long notFinite;

  Counters(long sent, long givenUp) {
    this.sent = sent;
    this.givenUp = givenUp;
  }

  @Override
  public long sent() {
    return sent;
  }

  @Override
  public long pending() {
    return kept - sent - givenUp;
  }

  @Override
  public long thinned() {
    return thinned;
  }

  @Override
  public long rejected() {
    return notFinite + givenUp;
  }

  @Override
  public String toString() {
    return "sent="
        + sent
        + " pending="
        + pending()
        + " thinned="
        + thinned
        + " rejected="
        + rejected();
  }
}
