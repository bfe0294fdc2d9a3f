package io.katib4j.internal.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.katib4j.internal.Log;
import io.katib4j.internal.Threads;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A trial's points as they were reported, in a file beside its output, from which a later attempt
 * takes its history. Reporting calls only append to a buffer. A trial that has no output has no
 * checkpoint, and gets no file.
 */
public final class Journal {
  /** Past this many points only the objective is noted, and past twice as many nothing. */
  static final int MOST_POINTS = 250_000;

  private static final int FORMAT = 1;
  private static final short NAME = -1;
  private static final int POINT_BYTES = 18;
  private static final long PAUSE_NANOS = 20_000_000;

  private final Map<Series, Short> numbers = new HashMap<>();
  private final Object writing = new Object();
  private ByteBuffer unwritten = ByteBuffer.allocate(256);
  private long startMicros = System.currentTimeMillis() * 1000;
  private final Semaphore news = new Semaphore(1);
  private int count;
  private boolean replaced;

  /** Until this attempt has a history, the file belongs to the one before. */
  private volatile boolean begun;

  private volatile @Nullable Path file;
  private volatile boolean prompt;
  private volatile boolean closed;

  /** Returns where the journal of an output folder lies. */
  public static Path beside(Path output) {
    return output.resolveSibling(output.getFileName() + ".points");
  }

  /** Reads as much of a journal as was written whole. It has no points if there is none. */
  public static Earlier read(Path file) throws IOException {
    List<Entry> entries = new ArrayList<>();
    if (!Files.exists(file)) {
      return new Earlier(0, entries);
    }
    ByteBuffer in = ByteBuffer.wrap(Files.readAllBytes(file));
    if (in.remaining() < 12 || in.getInt() != FORMAT) {
      throw new IOException("it is not a journal of points");
    }
    long start = in.getLong();
    List<String> names = new ArrayList<>();
    try {
      while (in.hasRemaining()) {
        short number = in.getShort();
        if (number == NAME) {
          byte[] name = new byte[Short.toUnsignedInt(in.getShort())];
          in.get(name);
          names.add(new String(name, UTF_8));
        } else {
          long stamp = in.getLong();
          // A machine that lost power can leave zeros.
          if (stamp == 0) {
            break;
          }
          entries.add(new Entry(names.get(number), stamp, in.getLong()));
        }
      }
    } catch (BufferUnderflowException e) {
      // The attempt was killed in the middle of a record.
    } catch (IndexOutOfBoundsException e) {
      throw new IOException("it has a point of no metric", e);
    }
    return new Earlier(start, entries);
  }

  /** Starts to write, in the background. */
  public void keepIn(Path file) {
    this.file = file;
    Threads.daemon(
        "katib4j-journal",
        () -> {
          while (!closed) {
            news.acquireUninterruptibly();
            write();
            LockSupport.parkNanos(PAUSE_NANOS);
          }
        });
  }

  /** Returns whether the attempt has reported its objective, or has taken over a history. */
  public boolean hasBegun() {
    return begun;
  }

  /** Reports an earlier attempt's points again, with their own times. */
  public void takeOver(long earlierStartMicros, List<Entry> entries, Recorder reporter) {
    synchronized (writing) {
      startMicros = entries.isEmpty() ? startMicros : earlierStartMicros;
      for (Entry each : entries) {
        reporter.replay(each.name, each.micros(), Points.kind(each.stamp), each.bits);
      }
      begun = true;
    }
    news.release();
  }

  /** Writes what there is, and from now on each point at once, as the JVM may end any moment. */
  public void hurry() {
    prompt = true;
    write();
  }

  /** Writes what there is, and notes nothing more. */
  public void close() {
    synchronized (writing) {
      write();
      closed = true;
    }
    news.release();
  }

  /** Writes the points so far. A failure costs only what a later attempt could have taken over. */
  public void write() {
    synchronized (writing) {
      Path target = file;
      if (target == null || !begun || closed) {
        return;
      }
      byte[] bytes = take();
      try {
        if (!replaced) {
          Path fresh = target.resolveSibling(target.getFileName() + ".tmp");
          Files.write(
              fresh,
              ByteBuffer.allocate(12 + bytes.length)
                  .putInt(FORMAT)
                  .putLong(startMicros)
                  .put(bytes)
                  .array());
          Files.move(fresh, target, StandardCopyOption.ATOMIC_MOVE);
          replaced = true;
        } else if (bytes.length > 0) {
          Files.write(target, bytes, StandardOpenOption.APPEND);
        }
      } catch (IOException e) {
        closed = true;
        Log.warn(
            "Cannot write "
                + target
                + ": "
                + e
                + ". If this trial is interrupted, its history will lack the points from here on."
                + " Check the disk's free space.");
      }
    }
  }

  void add(Series series, boolean isStep, long micros, int kind, long bits) {
    if (closed) {
      return;
    }
    synchronized (this) {
      if (count >= (isStep ? 2 * MOST_POINTS : MOST_POINTS)) {
        return;
      }
      count++;
      Short number = numbers.get(series);
      if (number == null) {
        number = (short) numbers.size();
        numbers.put(series, number);
        byte[] name = series.name.getBytes(UTF_8);
        room(4 + name.length).putShort(NAME).putShort((short) name.length).put(name);
      }
      room(POINT_BYTES).putShort(number).putLong(Points.stamp(micros, kind)).putLong(bits);
    }
    if (isStep && !begun) {
      begun = true;
    }
    if (prompt) {
      write();
    } else if (news.availablePermits() == 0) {
      news.release();
    }
  }

  private ByteBuffer room(int bytes) {
    if (unwritten.remaining() < bytes) {
      unwritten = ByteBuffer.allocate(2 * unwritten.capacity() + bytes).put(unwritten.flip());
    }
    return unwritten;
  }

  private synchronized byte[] take() {
    byte[] bytes = Arrays.copyOf(unwritten.array(), unwritten.position());
    unwritten.clear();
    return bytes;
  }

  /** What earlier attempts noted. */
  public static final class Earlier {
    /** When the first of them started. */
    public final long startMicros;

    public final List<Entry> entries;

    Earlier(long startMicros, List<Entry> entries) {
      this.startMicros = startMicros;
      this.entries = entries;
    }

    /** Returns whether points were left out for lack of room. */
    public boolean isFull() {
      return entries.size() >= MOST_POINTS;
    }
  }

  /** One reported value, finite or not. */
  public static final class Entry {
    public final String name;
    private final long stamp;
    private final long bits;

    private Entry(String name, long stamp, long bits) {
      this.name = name;
      this.stamp = stamp;
      this.bits = bits;
    }

    public long micros() {
      return Points.micros(stamp);
    }
  }
}
