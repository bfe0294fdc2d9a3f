package io.katib4j.tune.internal.local;

import static java.util.Objects.requireNonNull;

import io.katib4j.internal.channel.Host;
import io.katib4j.internal.channel.Wire;
import io.katib4j.internal.log.Bytes;
import io.katib4j.internal.log.Point;
import io.katib4j.internal.log.PointLog;
import io.katib4j.internal.log.Points;
import io.katib4j.tune.internal.engine.EarlyStopper;
import java.io.IOException;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Keeps a copy of each running attempt's log, shows its points to the engine, and gives the
 * engine's answers. Parcels may come twice, late or out of order: a copy is always a start of its
 * edition.
 */
public final class TrialHost implements Host {
  private final EarlyStopper stopper;
  private final boolean acknowledgesHeap;
  private final Map<String, Seat> seats = new ConcurrentHashMap<>();
  private final Map<String, String> notices = new ConcurrentHashMap<>();

  /**
   * Makes a host with no trials.
   *
   * @param acknowledgesHeap whether points count as stored while the disk refuses them. That suits
   *     a driver, whose trials end with it, and which tells of the disk when it stores their
   *     results.
   */
  public TrialHost(EarlyStopper stopper, boolean acknowledgesHeap) {
    this.stopper = stopper;
    this.acknowledgesHeap = acknowledgesHeap;
  }

  /** Takes parcels from one attempt of a trial, and from no other any more. */
  public void admit(String trial, String id, Shelf shelf) {
    dismiss(trial);
    seats.put(trial, new Seat(trial, id, shelf));
  }

  /** Goes on with what an earlier host had stored of an attempt that has been admitted. */
  public void recover(String trial, int edition, Bytes log) throws IOException {
    requireNonNull(seats.get(trial)).follow(edition, log);
  }

  /** Takes nothing more from a trial. Its curve stays with the engine. */
  public void dismiss(String trial) {
    Seat seat = seats.remove(trial);
    if (seat != null) {
      seat.close();
    }
  }

  /** Returns the latest finite value of each metric of a trial that has a seat. It never waits. */
  public Map<String, Double> latest(String trial) {
    Seat seat = seats.get(trial);
    return seat == null ? Map.of() : Collections.unmodifiableMap(seat.latest);
  }

  @Override
  public Welcome begin(String trial, String id, int failures) throws IOException {
    throw new Wire.Refusal("this host starts its trials itself");
  }

  @Override
  public Receipt send(Parcel parcel) throws IOException {
    Seat seat = seats.get(parcel.trial);
    try {
      return seat == null ? new Receipt(0, Word.SUPERSEDED) : seat.take(parcel);
    } catch (IOException e) {
      throw new Wire.Refusal("it cannot store the points: " + e + ". Check its disk's free space");
    }
  }

  @Override
  public String meet(String rendezvous, String notice) {
    if (!notice.isEmpty()) {
      notices.put(rendezvous, notice);
    }
    return notices.getOrDefault(rendezvous, "");
  }

  /** Where a trial's log is kept. */
  public interface Shelf {
    /** Returns an empty log in the place of the last. */
    Bytes renew(int edition) throws IOException;
  }

  private final class Seat {
    final Map<String, Double> latest = new ConcurrentHashMap<>();
    private final String trial;
    private final String id;
    private final Shelf shelf;
    private int edition = -1;
    private Bytes log = new Bytes();
    private PointLog.Reader reader = new PointLog.Reader(log);
    private boolean closed;

    Seat(String trial, String id, Shelf shelf) {
      this.trial = trial;
      this.id = id;
      this.shelf = shelf;
    }

    synchronized Receipt take(Parcel parcel) throws IOException {
      if (closed || !parcel.id.equals(id)) {
        return new Receipt(0, Word.SUPERSEDED);
      }
      if (parcel.edition < edition) {
        return new Receipt(0, Word.NONE);
      }
      if (parcel.edition > edition) {
        follow(parcel.edition, shelf.renew(parcel.edition));
      }
      // First what a failure has left on the heap, so that no more gathers there.
      store();
      long known = log.size() - parcel.offset;
      if (known >= 0 && known < parcel.bytes.length) {
        log.append(parcel.bytes, (int) known, parcel.bytes.length - (int) known);
        read();
        store();
      }
      return new Receipt(
          log.size(),
          known < 0 || parcel.reached <= parcel.judged
              ? Word.NONE
              : stopper.stops(trial, parcel.judged, parcel.reached) ? Word.STOP : Word.GO_ON);
    }

    synchronized void follow(int next, Bytes bytes) throws IOException {
      edition = next;
      log = bytes;
      reader = new PointLog.Reader(bytes);
      latest.clear();
      stopper.forget(trial);
      read();
    }

    synchronized void close() {
      closed = true;
    }

    private void read() throws IOException {
      Map<String, Point> last = new HashMap<>();
      reader.advance(
          Long.MAX_VALUE,
          point -> {
            stopper.see(trial, point);
            if (Double.isFinite(Points.toDouble(point.kind, point.bits))) {
              last.put(point.name, point);
            }
          });
      last.forEach((name, point) -> latest.put(name, point.value()));
    }

    private void store() throws IOException {
      try {
        log.store();
      } catch (IOException e) {
        if (!acknowledgesHeap) {
          throw e;
        }
      }
    }
  }
}
