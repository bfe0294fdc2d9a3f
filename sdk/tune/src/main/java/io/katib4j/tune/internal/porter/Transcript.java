package io.katib4j.tune.internal.porter;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.katib4j.internal.log.Bytes;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** A pod's log. It goes to standard output as it comes, and from a file to the host. */
final class Transcript {
  /** Of a log past the limit, this much of the end is kept too. */
  private static final int TAIL_BYTES = 1 << 19;

  private static final int HEAD_BYTES = Depot.LOG_BYTES - 2 * TAIL_BYTES;

  private final DepotWire depot;
  private final OutputStream console;
  private final Bytes kept;
  private final Deque<byte[]> tail = new ArrayDeque<>();
  private final Object sending = new Object();
  private long tailBytes;
  private long total;
  private volatile long held;

  Transcript(DepotWire depot, OutputStream console, Path file) throws IOException {
    this.depot = depot;
    this.console = console;
    this.kept = Bytes.replacing(file);
  }

  /** Adds a line of our own. */
  void say(String line) {
    add(("[katib4j] " + line + "\n").getBytes(UTF_8));
  }

  /** Adds all that a process prints. */
  void follow(InputStream printed) {
    byte[] buffer = new byte[DepotWire.PIECE];
    try {
      for (int count = printed.read(buffer); count >= 0; count = printed.read(buffer)) {
        add(Arrays.copyOf(buffer, count));
      }
    } catch (IOException e) {
      say("The rest of the trial's log is lost: " + e);
    }
  }

  /** Returns its last lines. */
  synchronized String end() {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    tail.forEach(bytes::writeBytes);
    String text = bytes.toString(UTF_8);
    return text.substring(Math.max(0, text.length() - 8_000));
  }

  /** Adds the end of a log that has passed the limit. */
  synchronized void close() {
    if (total > kept.size()) {
      byte[] gap =
          ("\n[katib4j] This log has " + total + " bytes. Only its start and its end are kept.\n")
              .getBytes(UTF_8);
      tail.addFirst(gap);
      tail.forEach(piece -> kept.append(piece, 0, piece.length));
      tail.removeFirst();
    }
  }

  boolean hasNews() {
    return held < kept.size();
  }

  /**
   * Sends what is new, and then the ending if there is one. With nothing new it shows that the pod
   * lives.
   */
  void send(Depot.Pass pass, Depot.@Nullable Ending ending) throws IOException {
    synchronized (sending) {
      for (boolean last = false; !last; ) {
        long offset = held;
        byte[] piece = kept.read(offset, DepotWire.PIECE);
        last = offset + piece.length >= kept.size();
        held = depot.tell(pass, offset, piece, last ? ending : null).held();
        last &= held >= offset + piece.length;
      }
    }
  }

  private synchronized void add(byte[] piece) {
    tail.add(piece);
    tailBytes += piece.length;
    while (tailBytes > TAIL_BYTES) {
      tailBytes -= tail.remove().length;
    }
    total += piece.length;
    if (total <= HEAD_BYTES) {
      kept.append(piece, 0, piece.length);
    }
    try {
      console.write(piece);
      kept.store();
    } catch (IOException e) {
      // The heap has what the disk refuses, and training must not wait.
    }
  }
}
