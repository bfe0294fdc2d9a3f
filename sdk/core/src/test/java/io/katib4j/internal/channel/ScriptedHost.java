package io.katib4j.internal.channel;

import io.katib4j.internal.Clock;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** A host that takes every parcel unless it is away, and its clock, which only sleeping moves. */
public final class ScriptedHost implements Host, Clock {
  public final List<Parcel> parcels = new ArrayList<>();
  public boolean away;
  public long stopsAt = Long.MAX_VALUE;
  public Welcome welcome = new Welcome(1, false, 0, "");
  private long nanos;

  @Override
  public Welcome begin(String trial, String id, int failures) throws IOException {
    answer();
    return welcome;
  }

  @Override
  public Receipt send(Parcel parcel) throws IOException {
    answer();
    parcels.add(parcel);
    return new Receipt(
        parcel.offset + parcel.bytes.length,
        parcel.reached <= parcel.judged
            ? Word.NONE
            : parcel.reached >= stopsAt ? Word.STOP : Word.GO_ON);
  }

  @Override
  public String meet(String rendezvous, String notice) throws IOException {
    answer();
    return rendezvous + " " + notice;
  }

  @Override
  public long millis() {
    return nanos / 1_000_000;
  }

  @Override
  public long nanos() {
    return nanos;
  }

  @Override
  public void sleep(Duration duration) {
    nanos += duration.toNanos();
  }

  private void answer() throws IOException {
    if (away) {
      throw new Wire.Refusal("it is away");
    }
  }
}
