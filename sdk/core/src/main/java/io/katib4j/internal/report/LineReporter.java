package io.katib4j.internal.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.katib4j.KatibException;
import io.katib4j.ReportCounters;
import io.katib4j.internal.log.Points;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.ObjLongConsumer;

/**
 * The reporter of a JVM that is a trial's command. It writes each point on a line of its output.
 */
public final class LineReporter extends Recorder {
  /** Starts a point, also in the middle of a line. The step, the value and the name follow. */
  public static final String MARK = "\u001ekatib4j ";

  /** Not {@code System.out}, which the program may have sent elsewhere. */
  private static final FileOutputStream OUT = new FileOutputStream(FileDescriptor.out);

  private final AtomicLong sent = new AtomicLong();

  LineReporter() {
    super(false);
  }

  /** Hands over the point of such a line, with a negative step if it has none. */
  public static void read(String line, ObjLongConsumer<Map<String, Double>> point) {
    String[] parts = line.substring(MARK.length()).strip().split(" ", 3);
    point.accept(Map.of(parts[2], Double.valueOf(parts[1])), Long.parseLong(parts[0]));
  }

  @Override
  void append(Series series, long step, long nowMicros, int kind, long bits) {
    try {
      // In one write, which no other can split.
      OUT.write(
          (MARK + Math.max(-1, step) + " " + Points.text(kind, bits) + " " + series.name + "\n")
              .getBytes(UTF_8));
      sent.incrementAndGet();
    } catch (IOException e) {
      throw new KatibException(
          "Cannot report: standard output, which leads to the trial, is closed. Keep it open.", e);
    }
  }

  @Override
  public void flush() {}

  @Override
  public ReportCounters counters() {
    return counters(sent.get(), 0);
  }

  @Override
  public void close() {
    closed = true;
  }
}
