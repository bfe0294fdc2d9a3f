package io.katib4j.internal.report;

import io.katib4j.internal.Threads;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Writes on a thread of its own, because nothing interrupts a write to a pipe that is full. */
final class Console {
  private final long patienceNanos;
  private @Nullable Thread writer;

  Console(long patienceNanos) {
    this.patienceNanos = patienceNanos;
  }

  /** Logs a message, unless the log is blocked. */
  void tell(Runnable message) {
    write(
        () -> {
          message.run();
          return true;
        });
  }

  /** Returns whether a write succeeded in time. While an earlier one is stuck, none is tried. */
  synchronized boolean write(BooleanSupplier write) {
    if (writer != null && writer.isAlive()) {
      return false;
    }
    AtomicBoolean written = new AtomicBoolean();
    writer = Threads.daemon("katib4j-console", () -> written.set(write.getAsBoolean()));
    Threads.await(List.of(writer), Duration.ofNanos(patienceNanos));
    return written.get();
  }
}
