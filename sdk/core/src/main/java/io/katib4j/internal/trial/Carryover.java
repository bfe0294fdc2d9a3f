package io.katib4j.internal.trial;

import io.katib4j.KatibException;
import io.katib4j.internal.Log;
import io.katib4j.internal.Names;
import io.katib4j.internal.report.Journal;
import io.katib4j.internal.report.Recorder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A trial's output folder, and the history that an attempt takes over with a checkpoint in it. */
public final class Carryover {
  /** File times come from a coarse clock, which lags by up to this much. */
  private static final long FILE_CLOCK_MICROS = 10_000;

  final Journal journal = new Journal();
  private final Supplier<Path> output;
  private final Recorder reporter;
  private @Nullable Path opened;
  private @Nullable String objective;
  private Runnable afterwards = () -> {};
  private boolean asked;

  Carryover(Supplier<Path> output, Recorder reporter) {
    this.output = output;
    this.reporter = reporter;
  }

  /** Removes all that attempts have left, as after a crash. */
  public static void discard(Path output) throws IOException {
    Files.deleteIfExists(Journal.beside(output));
    if (Files.exists(output)) {
      try (Stream<Path> paths = Files.walk(output)) {
        for (Path each : paths.sorted(Comparator.reverseOrder()).collect(Collectors.toList())) {
          Files.delete(each);
        }
      }
    }
  }

  /**
   * Starts to note the points.
   *
   * @param afterwards runs once a history has been taken over
   */
  synchronized void follow(String objective, Runnable afterwards) {
    this.objective = objective;
    this.afterwards = afterwards;
    reporter.noteIn(journal);
  }

  synchronized Path folder() {
    if (opened == null) {
      Path wanted = output.get();
      try {
        opened = Files.createDirectories(wanted);
      } catch (IOException e) {
        throw new KatibException(
            "Cannot create the trial's output folder "
                + wanted
                + ": "
                + e
                + ". Check its disk and permissions.",
            e);
      }
      if (objective != null) {
        journal.keepIn(Journal.beside(wanted));
      }
    }
    return opened;
  }

  /**
   * Takes over the earlier points, unless this attempt has a history already.
   *
   * @param mark the time of the checkpoint in microseconds, or null to tell it from the files
   */
  synchronized void goOn(@Nullable Long mark) {
    String metric = objective;
    if (metric == null) {
      return;
    }
    boolean first = !asked;
    asked = true;
    if (journal.hasBegun()) {
      if (first) {
        Log.warn(
            "This attempt reported "
                + Names.quote(metric)
                + " before it asked for the earlier one, so its history starts anew. Call"
                + " attempt(), or the listener's resume, first.");
      }
      return;
    }
    Path folder = output.get();
    Path file = Journal.beside(folder);
    Journal.Earlier earlier;
    List<Journal.Entry> kept;
    try {
      earlier = Journal.read(file);
      if (earlier.entries.isEmpty()) {
        return;
      }
      kept =
          mark != null
              ? earlier.entries.stream()
                  .filter(each -> each.micros() <= mark)
                  .collect(Collectors.toList())
              : upToCheckpoint(earlier, metric, lastWriteMicros(folder));
    } catch (IOException | UncheckedIOException e) {
      throw new KatibException(
          "Cannot go on from the earlier attempt: reading "
              + file
              + " and the output beside it gave "
              + e
              + ". Remove both to train from the start.",
          e);
    }
    journal.takeOver(earlier.startMicros, kept, reporter);
    afterwards.run();
    long steps = kept.stream().filter(each -> each.name.equals(metric)).count();
    System.err.println(
        "[katib4j] This attempt goes on after step " + steps + " of " + Names.quote(metric) + ".");
    if (earlier.isFull()) {
      Log.warn(
          "The earlier attempts reported too many points to take over, so the history has a gap.");
    }
  }

  /**
   * A loop may save before it reports or after, and not at every step. So the checkpoint is taken
   * for that of the step nearest to it in time.
   */
  static List<Journal.Entry> upToCheckpoint(
      Journal.Earlier earlier, String objective, long savedMicros) {
    long saved = savedMicros + FILE_CLOCK_MICROS;
    List<Journal.Entry> entries = earlier.entries;
    long distance = Math.abs(saved - earlier.startMicros);
    int step = -1;
    for (int i = 0; i < entries.size(); i++) {
      Journal.Entry each = entries.get(i);
      if (each.name.equals(objective) && Math.abs(saved - each.micros()) <= distance) {
        distance = Math.abs(saved - each.micros());
        step = i;
      }
    }
    if (step < 0) {
      return List.of();
    }
    // The other metrics of that step follow it closely.
    int end = step + 1;
    while (end < entries.size()
        && !entries.get(end).name.equals(objective)
        && entries.get(end).micros() <= entries.get(step).micros() + distance) {
      end++;
    }
    return entries.subList(0, end);
  }

  private static long lastWriteMicros(Path folder) throws IOException {
    long last = 0;
    if (Files.exists(folder)) {
      try (Stream<Path> paths = Files.walk(folder)) {
        for (Path each : paths.filter(Files::isRegularFile).collect(Collectors.toList())) {
          last = Math.max(last, Files.getLastModifiedTime(each).to(TimeUnit.MICROSECONDS));
        }
      }
    }
    return last;
  }
}
