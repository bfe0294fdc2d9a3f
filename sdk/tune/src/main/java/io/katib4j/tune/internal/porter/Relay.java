package io.katib4j.tune.internal.porter;

import io.katib4j.internal.channel.Assignment;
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

  static final String RESTORE = "fetch what the trial goes on from";

  private final Host host;
  private final Assignment given;
  private final HostRetries patience;
  private final HostRetries.Task restore;
  private final Runnable superseded;
  private volatile String id;
  private volatile boolean begun;
  private volatile int failures;
  private volatile long held;

  Relay(
      Host host,
      Assignment given,
      HostRetries patience,
      HostRetries.Task restore,
      Runnable superseded) {
    this.host = host;
    this.given = given;
    this.patience = patience;
    this.restore = restore;
    this.superseded = superseded;
    this.begun = given.attempt > 0;
    this.id = begun ? Integer.toString(given.attempt) : "";
  }

  /** Returns the attempt's id, or nothing until the host knows of it. */
  String attempt() {
    return id;
  }

  /** Returns whether the host has let the attempt start, and its state has arrived. */
  boolean hasBegun() {
    return begun;
  }

  @Override
  public Welcome begin(String trial, String id, int failures) throws IOException {
    if (begun) {
      return host.begin(trial, id, failures);
    }
    this.failures = failures;
    Welcome[] welcome = new Welcome[1];
    patience.until(
        RESTORE,
        HostRetries.LONG,
        () -> {
          welcome[0] = host.begin(trial, id, failures);
          this.id = welcome[0].exit == 0 ? id : "";
          if (welcome[0].exit == 0 && welcome[0].attempt > 1) {
            restore.run();
          }
        });
    begun = welcome[0].exit == 0;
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
  public String meet(String rendezvous, String notice) throws IOException {
    return host.meet(rendezvous, notice);
  }

  /** Tells a host with no claim, which may have started anew, of the attempt. */
  void remind() throws IOException {
    if (given.attempt == 0) {
      host.begin(given.trial, id, failures);
    }
  }

  /** Sends the point log of a JVM that has ended, unless that got it there. */
  void deliver(Bytes spool) throws IOException {
    remind();
    if (held != spool.size()) {
      for (long at = 0; at < spool.size(); ) {
        Receipt receipt =
            host.send(
                new Parcel(
                    given.trial, id, LAST_EDITION, at, spool.read(at, PointLog.BLOCK), 0, 0));
        at = receipt.word == Word.NONE ? receipt.held : spool.size();
      }
    }
  }
}
