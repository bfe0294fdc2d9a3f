package io.katib4j.internal.program;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.katib4j.Trial;
import io.katib4j.internal.Threads;
import io.katib4j.internal.report.LineReporter;
import io.katib4j.internal.trial.Failures;
import io.katib4j.internal.trial.Scoring;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Passes a command's output on to the log, and the metrics in it to its trial. */
final class Listener implements Runnable {
  private static final int MAX_LINE = 1 << 20;
  private static final int TAIL = 2_000;

  private final InputStream output;
  private final Trial trial;
  private final Runnable stop;
  private final List<String> declared;
  private final List<String> judged;
  private final MetricLines lines;
  private final ByteArrayOutputStream line = new ByteArrayOutputStream();
  private volatile String tail = "";

  /** The metrics that have come since the rule was last asked. */
  private final Set<String> fresh = new HashSet<>();

  private boolean sealed;
  private volatile boolean stopped;
  private volatile boolean waiting;
  private final AtomicLong reads = new AtomicLong();
  private volatile @Nullable RuntimeException fault;

  /** With no {@code scoring}, every name is a metric. */
  Listener(InputStream output, Trial trial, @Nullable Scoring scoring, Runnable stop) {
    this.output = output;
    this.trial = trial;
    this.stop = stop;
    this.declared = scoring == null ? List.of() : scoring.tracked();
    this.judged = scoring == null ? List.of() : scoring.judged();
    this.lines = new MetricLines(declared);
  }

  @Override
  public void run() {
    byte[] buffer = new byte[1 << 16];
    try (output) {
      for (int count = read(buffer); count >= 0; count = read(buffer)) {
        for (int i = 0; i < count; i++) {
          line.write(buffer[i]);
          if (buffer[i] == '\n' || buffer[i] == '\r' || line.size() == MAX_LINE) {
            endLine();
          }
        }
      }
      endLine();
    } catch (IOException | RuntimeException e) {
      fault =
          e instanceof Failures.Told
              ? (Failures.Told) e
              : new Failures.Told("Cannot take the command's metrics: " + e);
      stop.run();
    }
  }

  /** Waits until all is read, or until only a process that could not be ended holds the pipe. */
  void awaitEnd(Thread own) throws InterruptedException {
    for (long seen = -1; own.isAlive() && !(waiting && seen == reads.get()); ) {
      seen = reads.get();
      own.join(2_000);
    }
    RuntimeException thrown = fault;
    if (thrown != null) {
      throw thrown;
    }
  }

  /** Returns whether early stopping has ended the command. */
  boolean hasStopped() {
    return stopped;
  }

  String tail() {
    return tail.strip();
  }

  private int read(byte[] buffer) throws IOException {
    waiting = true;
    int count = output.read(buffer);
    waiting = false;
    reads.incrementAndGet();
    return count;
  }

  private void endLine() {
    String text = line.toString(UTF_8);
    int mark = text.indexOf(LineReporter.MARK);
    if (mark < 0) {
      System.out.write(line.toByteArray(), 0, line.size());
    } else {
      System.out.print(text.substring(0, mark));
    }
    line.reset();
    String shown = tail + (mark < 0 ? text : text.substring(0, mark));
    tail = shown.substring(Math.max(0, shown.length() - TAIL));
    if (mark >= 0) {
      LineReporter.read(text.substring(mark), this::report);
      return;
    }
    Map<String, Double> values = lines.read(text);
    Double step =
        declared.contains(MetricLines.STEP)
            ? values.get(MetricLines.STEP)
            : values.remove(MetricLines.STEP);
    if (!declared.isEmpty()) {
      values.keySet().retainAll(declared);
    }
    if (step != null && !values.isEmpty() && !(step >= 0 && step == Math.rint(step))) {
      throw new Failures.Told(
          "The command printed the step " + step + ". Print a whole number from 0.");
    }
    report(values, step == null ? -1 : step.longValue());
  }

  private void report(Map<String, Double> values, long step) {
    // A command runs on until it is ended, but a trial ends at the step where it is stopped.
    sealed |= stopped && (judged.isEmpty() || values.containsKey(judged.get(0)));
    if (values.isEmpty() || sealed) {
      return;
    }
    if (step < 0) {
      trial.reportMetrics(values);
    } else {
      trial.reportMetrics(values, step);
    }
    fresh.addAll(values.keySet());
    if (!stopped && fresh.containsAll(judged)) {
      fresh.clear();
      if (trial.shouldStop()) {
        stopped = true;
        Threads.daemon("katib4j-command-stop", stop);
      }
    }
  }
}
