package io.katib4j.tune.internal.local;

import java.io.IOException;
import java.io.InputStream;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads a child's output into the log of the trial that it runs, up to that trial's end. */
final class ChildOutput {
  private final byte[] signal;
  private final long limit;
  private final Consumer<String> terminate;
  private final Runnable onReady;
  private @Nullable TrialLog log;
  private long total;
  private int matched;

  /**
   * Makes the reader.
   *
   * @param signal what ends a trial's output; its first byte is in it only once
   */
  ChildOutput(byte[] signal, long limit, Consumer<String> terminate, Runnable onReady) {
    this.signal = signal;
    this.limit = limit;
    this.terminate = terminate;
    this.onReady = onReady;
  }

  synchronized void writeTo(TrialLog next) {
    log = next;
    total = 0;
  }

  void pump(InputStream from) {
    try (from) {
      byte[] buffer = new byte[1 << 16];
      for (int count = from.read(buffer); count >= 0; count = from.read(buffer)) {
        if (accept(buffer, count) > limit) {
          terminate.accept(
              "The trial flooded its output: it printed more than "
                  + (limit >> 20)
                  + " MiB. Print less, or raise KATIB4J_MAX_OUTPUT_MIB.");
        }
      }
      append(signal, matched);
    } catch (IOException | RuntimeException | Error e) {
      terminate.accept("Cannot read the trial's output: " + e);
    }
  }

  /** Holds back what may be the start of the signal. Returns how much the trial has printed. */
  private synchronized long accept(byte[] bytes, int count) {
    byte[] text = new byte[matched + count];
    int size = 0;
    for (int i = 0; i < count; i++) {
      if (matched > 0 && bytes[i] != signal[matched]) {
        System.arraycopy(signal, 0, text, size, matched);
        size += matched;
        matched = 0;
      }
      if (bytes[i] != signal[matched]) {
        text[size++] = bytes[i];
      } else if (++matched == signal.length) {
        append(text, size);
        size = 0;
        matched = 0;
        log = null;
        onReady.run();
      }
    }
    append(text, size);
    return total;
  }

  private synchronized void append(byte[] bytes, int count) {
    if (log != null) {
      log.append(bytes, count);
      total += count;
    }
  }
}
