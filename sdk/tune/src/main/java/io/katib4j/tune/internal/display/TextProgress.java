package io.katib4j.tune.internal.display;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Text;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;

/** Progress as text: a line per trial, and a summary that a terminal redraws in place. */
final class TextProgress implements ProgressView {
  private static final String PREFIX = "[katib4j] ";
  private static final int MAX_TRIAL_LINES = 10;
  private static final int TERMINAL_WIDTH = 79;
  private static final long HEARTBEAT_NANOS = SECONDS.toNanos(60);

  private final PrintStream out;
  private final boolean terminal;
  private String drawn = "";
  private long printedNanos = System.nanoTime() - HEARTBEAT_NANOS;

  TextProgress(PrintStream out, boolean terminal) {
    this.out = out;
    this.terminal = terminal;
  }

  /** JDK 22 to 24 have a console even when output is redirected, and a method to tell. */
  @SuppressWarnings("SystemConsoleNull")
  static boolean isTerminal() {
    java.io.Console console = System.console();
    if (console == null || "dumb".equals(System.getenv("TERM"))) {
      return false;
    }
    try {
      return (Boolean) java.io.Console.class.getMethod("isTerminal").invoke(console);
    } catch (ReflectiveOperationException e) {
      return true;
    }
  }

  @Override
  public void show(Update update) {
    List<String> lines = new ArrayList<>();
    List<TrialRecord> finished = update.finished();
    boolean many = finished.size() > MAX_TRIAL_LINES;
    finished.stream()
        .filter(trial -> !many || trial.state() == TrialState.FAILED)
        .limit(MAX_TRIAL_LINES)
        .forEach(trial -> lines.add(Text.trial(trial, update.snapshot().study().goal())));
    update.notes().forEach(note -> lines.add(Text.line(note, 2000)));
    boolean due = !finished.isEmpty() || System.nanoTime() - printedNanos >= HEARTBEAT_NANOS;
    if (update.isLast()) {
      lines.add(update.summary() + ". " + Text.firstLine(update.snapshot().message(), 300));
    } else if (!terminal && due) {
      lines.add(update.summary());
    }
    if (!lines.isEmpty()) {
      draw("");
      lines.forEach(line -> out.println(PREFIX + line));
      printedNanos = System.nanoTime();
    }
    if (terminal && !update.isLast()) {
      draw(update.summary(TERMINAL_WIDTH));
    }
  }

  @Override
  public void close() {
    draw("");
  }

  private void draw(String status) {
    if (!status.equals(drawn)) {
      out.print("\r" + " ".repeat(drawn.length()) + "\r" + status);
      out.flush();
      drawn = status;
    }
  }
}
