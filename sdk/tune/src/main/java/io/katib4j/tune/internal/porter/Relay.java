package io.katib4j.tune.internal.porter;

import io.katib4j.internal.channel.Host;
import io.katib4j.internal.log.Bytes;
import io.katib4j.internal.log.PointLog;
import java.io.IOException;

/**
 * Speaks for the host to the trial's JVM, and has the attempt's state fetched before that starts.
 */
final class Relay implements Host {
  /** Later than any edition that a trial's journal reaches. */
  private static final int LAST_EDITION = Integer.MAX_VALUE;

  private final Host host;
  private final Patience patience;
  private final Start start;
  private final Runnable superseded;
  private volatile String id = "";
  private volatile int failures;
  private volatile long held;

  Relay(Host host, Patience patience, Start start, Runnable superseded) {
    this.host = host;
    this.patience = patience;
    this.start = start;
    this.superseded = superseded;
  }

  /** Returns the attempt's id, or nothing until it has begun. */
  String attempt() {
    return id;
  }

  @Override
  public Welcome begin(String trial, String id, int failures) throws IOException {
    if (id.equals(this.id)) {
      return host.begin(trial, id, failures);
    }
    Welcome[] welcome = new Welcome[1];
    patience.until(
        "fetch what the trial goes on from",
        Patience.LONG,
        () -> {
          welcome[0] = host.begin(trial, id, failures);
          if (welcome[0].exit == 0 && welcome[0].attempt > 1) {
            start.restore(id);
          }
        });
    this.failures = failures;
    this.id = welcome[0].exit == 0 ? id : "";
    return welcome[0];
  }

  @Override
  public Receipt send(Parcel parcel) throws IOException {
    Receipt receipt = host.send(parcel);
    held = receipt.held;
    if (receipt.word == Word.SUPERSEDED) {
      superseded.run();
    }
    return receipt;
  }

  @Override
  public String meet(String meeting, String notice) throws IOException {
    return host.meet(meeting, notice);
  }

  /** Tells a host with no claim, which may have started anew, of the attempt. */
  void remind(String trial) throws IOException {
    host.begin(trial, id, failures);
  }

  /** Sends the point log of a JVM that has ended, unless that got it there. */
  void deliver(String trial, Bytes spool) throws IOException {
    remind(trial);
    if (held != spool.size()) {
      for (long at = 0; at < spool.size(); ) {
        Receipt receipt =
            host.send(
                new Parcel(trial, id, LAST_EDITION, at, spool.read(at, PointLog.BLOCK), 0, 0));
        at = receipt.word == Word.NONE ? receipt.held : spool.size();
      }
    }
  }

  /** Readies the pod for an attempt that is not the first. */
  interface Start {
    void restore(String attempt) throws IOException;
  }
}
