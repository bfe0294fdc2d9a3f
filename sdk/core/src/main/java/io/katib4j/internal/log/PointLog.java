package io.katib4j.internal.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A trial's points in the order that they were reported, as docs/stored-format.md describes. Any
 * start of a log is a log, so one that is cut short or still grows can be read.
 */
public final class PointLog {
  /** How much is read or sent at a time. */
  public static final int BLOCK = 1 << 18;

  private static final byte[] MAGIC = {'K', '4', 'J', 3};
  private static final int NAME = 1;
  private static final int COUNTED = 4;
  private static final int METRIC_SHIFT = 3;
  private static final int LONGEST_NAME = 4 * 255;
  private static final int MOST_METRICS = 10_000;

  private PointLog() {}

  /** Passes on every point. */
  public static void read(Bytes log, Consumer<Point> points) throws IOException {
    new Reader(log).advance(Long.MAX_VALUE, points);
  }

  /** A metric's number, and its last point, from which the next is written as a difference. */
  private static final class Metric {
    final String name;
    final int number;
    long step;
    long micros;

    Metric(String name, int number) {
      this.name = name;
      this.number = number;
    }
  }

  /** Writes a new log. The caller holds the lock. */
  public static final class Writer {
    private final Bytes log;
    private final Map<String, Metric> metrics = new HashMap<>();
    private final ByteBuffer record = ByteBuffer.allocate(LONGEST_NAME + 64);

    public Writer(Bytes empty) {
      log = empty;
      log.append(MAGIC, 0, MAGIC.length);
    }

    public void add(Point point) {
      record.clear();
      Metric metric = metrics.get(point.name);
      if (metric == null) {
        metric = new Metric(point.name, metrics.size() + 1);
        metrics.put(point.name, metric);
        byte[] name = point.name.getBytes(UTF_8);
        put(NAME);
        put(name.length);
        record.put(name);
      }
      put((long) metric.number << METRIC_SHIFT | (point.counted ? COUNTED : 0) | point.kind);
      put(point.step - metric.step);
      put(point.micros - metric.micros);
      record.putLong(point.bits);
      metric.step = point.step;
      metric.micros = point.micros;
      log.append(record.array(), 0, record.position());
    }

    private void put(long number) {
      long rest = number;
      for (; (rest & ~0x7fL) != 0; rest >>>= 7) {
        record.put((byte) (rest | 0x80));
      }
      record.put((byte) rest);
    }
  }

  /** Follows a log as it grows. The caller holds the lock. */
  public static final class Reader {
    private final Bytes log;
    private final List<Metric> metrics = new ArrayList<>();
    private long position;

    public Reader(Bytes log) {
      this.log = log;
    }

    /** Returns how far it has read. */
    public long position() {
      return position;
    }

    /** Passes on the points that have become whole since the last call, up to an offset. */
    public void advance(long end, Consumer<Point> points) throws IOException {
      ByteBuffer in = ByteBuffer.allocate(0);
      while (true) {
        long next = position + in.remaining();
        byte[] block = log.read(next, (int) Math.min(BLOCK, end - next));
        if (block.length == 0) {
          return;
        }
        in = ByteBuffer.allocate(in.remaining() + block.length).put(in).put(block).flip();
        while (in.hasRemaining()) {
          int start = in.position();
          // A machine that lost power can leave zeros.
          if (in.get(start) == 0) {
            return;
          }
          Point point;
          try {
            point = record(in);
          } catch (BufferUnderflowException e) {
            in.position(start);
            break;
          }
          position += in.position() - start;
          if (point != null) {
            points.accept(point);
          }
        }
      }
    }

    private @Nullable Point record(ByteBuffer in) throws IOException {
      if (position == 0) {
        require(in.getInt() == ByteBuffer.wrap(MAGIC).getInt(), "it is not a point log");
        return null;
      }
      long tag = number(in);
      if (tag == NAME) {
        long length = number(in);
        require(
            length > 0 && length <= LONGEST_NAME && metrics.size() < MOST_METRICS,
            "a metric's name is impossible");
        byte[] name = new byte[(int) length];
        in.get(name);
        metrics.add(new Metric(new String(name, UTF_8), metrics.size() + 1));
        return null;
      }
      long number = tag >>> METRIC_SHIFT;
      require(number > 0 && number <= metrics.size(), "a point is of no metric");
      Metric metric = metrics.get((int) number - 1);
      Point point =
          new Point(
              metric.name,
              metric.step + number(in),
              (tag & COUNTED) != 0,
              metric.micros + number(in),
              Points.kind(tag),
              in.getLong());
      metric.step = point.step;
      metric.micros = point.micros;
      return point;
    }

    private static long number(ByteBuffer in) throws IOException {
      long number = 0;
      for (int shift = 0; ; shift += 7) {
        require(shift < Long.SIZE, "a number has no end");
        byte next = in.get();
        number |= (next & 0x7fL) << shift;
        if (next >= 0) {
          return number;
        }
      }
    }

    private static void require(boolean holds, String otherwise) throws Damaged {
      if (!holds) {
        throw new Damaged(otherwise);
      }
    }
  }

  /** What was read is no point log. */
  public static final class Damaged extends IOException {
    private static final long serialVersionUID = 1L;

    Damaged(String cause) {
      super(cause);
    }
  }
}
