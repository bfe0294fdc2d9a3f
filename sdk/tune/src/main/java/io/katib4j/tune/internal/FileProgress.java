package io.katib4j.tune.internal;

import io.katib4j.internal.Clock;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.LongConsumer;

/**
 * Tells how far a long pass over files has come, and that it has ended. A short one says nothing.
 */
public final class FileProgress implements LongConsumer {
  private static final long LARGE = 64L << 20;
  private static final Duration PAUSE = Duration.ofSeconds(3);

  private final String action;
  private final long total;
  private final Clock clock;
  private final Consumer<String> out;
  private long done;
  private long toldNanos;
  private boolean told;

  public FileProgress(String action, long total) {
    this(action, total, Clock.SYSTEM, Notices::say);
  }

  FileProgress(String action, long total, Clock clock, Consumer<String> out) {
    this.action = action;
    this.total = total;
    this.clock = clock;
    this.out = out;
    this.toldNanos = clock.nanos();
  }

  @Override
  public void accept(long bytes) {
    boolean first = done == 0 && bytes > 0;
    boolean last = done < total && done + bytes >= total;
    done += bytes;
    if ((first && total >= LARGE) || (last && told) || clock.passed(toldNanos, PAUSE)) {
      told = true;
      toldNanos = clock.nanos();
      out.accept(action + ": " + (done >> 20) + " of " + (total >> 20) + " MiB.");
    }
  }
}
