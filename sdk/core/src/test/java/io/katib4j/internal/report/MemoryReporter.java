package io.katib4j.internal.report;

import io.katib4j.ReportCounters;
import io.katib4j.proto.Observation;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Keeps points on the heap, by the same rules as a reporter that sends them. It has no thread. */
final class MemoryReporter extends Recorder {
  private final Outbox outbox = new Outbox(allSeries(), Series::queued);
  private final List<Batch> batches = new ArrayList<>();

  MemoryReporter(boolean thinning) {
    super(thinning);
  }

  @Override
  public void flush() {
    releaseExtremes(false);
    drain();
  }

  @Override
  public void finish() {
    releaseExtremes(true);
    drain();
  }

  @Override
  public synchronized ReportCounters counters() {
    drain();
    return counters(outbox.sent(), 0);
  }

  @Override
  public void close() {
    closed = true;
    ending = true;
    finish();
  }

  /** Returns the kept points in time order. */
  synchronized List<Observation> observations() {
    drain();
    List<Observation> rows = new ArrayList<>();
    batches.forEach(batch -> rows.addAll(batch.observations()));
    rows.sort(Comparator.comparing(Observation::time));
    return rows;
  }

  private synchronized void drain() {
    for (Batch batch = outbox.next(0); batch != null; batch = outbox.next(0)) {
      batches.add(batch);
      outbox.stored(batch);
    }
  }
}
