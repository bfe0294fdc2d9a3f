package io.katib4j.internal.trial;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MICROSECONDS;

import io.katib4j.internal.Trees;
import io.katib4j.internal.log.Bytes;
import io.katib4j.internal.log.Point;
import io.katib4j.internal.log.PointLog;
import io.katib4j.internal.log.Points;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Reads the checkpoint that format 2 left of a trial under way. That is its output folder, with the
 * points up to the objective's report that is nearest in time to the last write there.
 */
final class FormatTwoPoints {
  private FormatTwoPoints() {}

  static Path beside(Path output) {
    return output.resolveSibling(output.getFileName() + ".points");
  }

  static Bytes read(Path output, String objective) throws IOException {
    ByteBuffer in = ByteBuffer.wrap(Files.readAllBytes(beside(output)));
    List<String> names = new ArrayList<>();
    Map<String, Long> steps = new HashMap<>();
    List<Point> points = new ArrayList<>();
    long saved = lastWrite(output);
    int kept = 0;
    try {
      in.getInt();
      long nearest = Math.abs(saved - in.getLong());
      while (in.hasRemaining()) {
        short number = in.getShort();
        if (number < 0) {
          byte[] name = new byte[Short.toUnsignedInt(in.getShort())];
          in.get(name);
          names.add(new String(name, UTF_8));
          continue;
        }
        String name = names.get(number);
        long stamp = in.getLong();
        long micros = Points.micros(stamp);
        long step = steps.merge(name, 1L, Long::sum);
        points.add(new Point(name, step, true, micros, Points.kind(stamp), in.getLong()));
        if (Math.abs(saved - micros) <= nearest) {
          nearest = name.equals(objective) ? Math.abs(saved - micros) : nearest;
          kept = stamp == 0 ? kept : points.size();
        }
      }
    } catch (BufferUnderflowException | IndexOutOfBoundsException e) {
      // The attempt was killed in the middle of a record.
    }
    Bytes log = new Bytes();
    points.subList(0, kept).forEach(new PointLog.Writer(log)::add);
    return log;
  }

  /** File times come from a clock that lags by up to 10 ms. */
  private static long lastWrite(Path path) throws IOException {
    long last =
        Files.isRegularFile(path) ? Files.getLastModifiedTime(path).to(MICROSECONDS) + 10_000 : 0;
    for (Path child : Trees.list(path)) {
      last = Math.max(last, Files.isSymbolicLink(child) ? 0 : lastWrite(child));
    }
    return last;
  }
}
