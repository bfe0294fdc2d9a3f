package io.katib4j.tune.internal.local;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.katib4j.internal.Log;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.Arrays;

/** A trial's log file. Of a long output it keeps the start and the end. */
final class TrialLog {
  private static final int HEAD_BYTES = 4 << 20;
  private static final int TAIL_BYTES = 256 << 10;

  private final Path path;
  private final OutputStream file;
  private final byte[] ring = new byte[TAIL_BYTES];
  private long total;
  private boolean closed;

  /** Opens the file to append, so that it holds every attempt. */
  TrialLog(Path path) throws IOException {
    this.path = path;
    this.file = new FileOutputStream(path.toFile(), true);
  }

  synchronized void append(byte[] bytes, int count) {
    if (total < HEAD_BYTES) {
      write(Arrays.copyOf(bytes, (int) Math.min(count, HEAD_BYTES - total)));
    }
    for (int i = 0; i < count; i++) {
      ring[(int) (total++ % TAIL_BYTES)] = bytes[i];
    }
  }

  synchronized String tail() {
    return new String(last((int) Math.min(total, 16 << 10)), UTF_8);
  }

  synchronized void close() throws IOException {
    long beyond = total - HEAD_BYTES;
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
      Log.warn("Cannot write " + path + ", so the rest of that log is lost: " + e);
    }
  }
}
