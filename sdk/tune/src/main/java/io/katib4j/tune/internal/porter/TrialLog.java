package io.katib4j.tune.internal.porter;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.function.Consumer;

/** A trial's log file. Of a long output it keeps the start and the end. */
public final class TrialLog implements AutoCloseable {
  private static final int TAIL_BYTES = 256 << 10;

  private final Path path;
  private final int headBytes;
  private final PrintStream console;
  private final Consumer<String> warn;
  private final OutputStream file;
  private final byte[] ring = new byte[TAIL_BYTES];
  private long total;
  private boolean closed;

  /** Opens the file to append. The {@code console} gets all, also after that is closed. */
  public TrialLog(Path path, int headBytes, PrintStream console, Consumer<String> warn)
      throws IOException {
    this.path = path;
    this.headBytes = headBytes;
    this.console = console;
    this.warn = warn;
    this.file = new FileOutputStream(path.toFile(), true);
  }

  /** Adds a line of our own. */
  void say(String line) {
    byte[] bytes = ("[katib4j] " + line + "\n").getBytes(UTF_8);
    append(bytes, bytes.length);
  }

  /** Returns how much has been added in all. */
  synchronized long append(byte[] bytes, int count) {
    console.write(bytes, 0, count);
    if (total < headBytes) {
      write(Arrays.copyOf(bytes, (int) Math.min(count, headBytes - total)));
    }
    for (int i = 0; i < count; i++) {
      ring[(int) (total++ % TAIL_BYTES)] = bytes[i];
    }
    return total;
  }

  synchronized String tail() {
    return new String(last((int) Math.min(total, 16 << 10)), UTF_8);
  }

  @Override
  public synchronized void close() throws IOException {
    long beyond = total - headBytes;
    if (beyond > TAIL_BYTES) {
      write(
          ("\n[katib4j] " + (beyond - TAIL_BYTES) + " bytes of output are left out here.\n")
              .getBytes(UTF_8));
    }
    if (beyond > 0) {
      write(last((int) Math.min(beyond, TAIL_BYTES)));
    }
    closed = true;
    file.close();
  }

  private byte[] last(int count) {
    byte[] bytes = new byte[count];
    for (int i = 0; i < count; i++) {
      bytes[i] = ring[(int) ((total - count + i) % TAIL_BYTES)];
    }
    return bytes;
  }

  /** A full disk ends the log and not the trial, whose result may still find room. */
  private void write(byte[] bytes) {
    try {
      if (!closed) {
        file.write(bytes);
      }
    } catch (IOException e) {
      closed = true;
      warn.accept("Cannot write " + path + ", so the rest of that log is lost: " + e);
    }
  }
}
