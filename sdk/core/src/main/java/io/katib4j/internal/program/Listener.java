package io.katib4j.internal.program;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.katib4j.internal.report.LineReporter;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.util.concurrent.atomic.AtomicLong;

/** Passes one of a command's streams on to the log, and its lines to the {@link Reports}. */
final class Listener {
  private static final int MAX_LINE = 1 << 20;
  private static final int TAIL = 1_000;

  private final Reports reports;
  private final boolean errors;
  private final PrintStream log;
  private final ByteArrayOutputStream line = new ByteArrayOutputStream();
  private volatile String tail = "";

  /** What the cursor has gone back over. It is a redraw, unless a line feed comes next. */
  private String covered = "";

  /** What that was drawn over in turn. */
  private String earlier = "";

  private volatile boolean waiting;
  private final AtomicLong reads = new AtomicLong();

  Listener(Reports reports, boolean errors, PrintStream log) {
    this.reports = reports;
    this.errors = errors;
    this.log = log;
  }

  void listen(InputStream output) {
    byte[] buffer = new byte[1 << 16];
    try (output) {
      for (int count = read(output, buffer); count >= 0; count = read(output, buffer)) {
        accept(buffer, count);
      }
      end();
    } catch (IOException | RuntimeException e) {
      reports.fail(e);
    }
  }

  void accept(byte[] bytes, int count) {
    for (int i = 0; i < count; i++) {
      byte each = bytes[i];
      line.write(each);
      if (each == '\r' || each == '\b') {
        String frame = drain();
        if (frame.length() > 1) {
          earlier = covered;
          covered = frame.substring(0, frame.length() - 1);
        }
      } else if (each == '\n'
          // An endless line is cut between words, if it has any.
          || line.size() >= (each == ' ' ? MAX_LINE : 2 * MAX_LINE)) {
        end();
      }
    }
  }

  /** Ends the line. */
  void end() {
    String text = drain();
    boolean crlf = text.equals("\n");
    String whole = crlf ? covered + text : text;
    String under = crlf ? earlier : covered;
    covered = "";
    earlier = "";
    int mark = whole.indexOf(LineReporter.MARK);
    String shown = tail + (mark < 0 ? whole : whole.substring(0, mark));
    tail = shown.substring(Math.max(0, shown.length() - TAIL));
    if (mark < 0) {
      reports.line(whole, under, errors);
    } else if (!errors) {
      LineReporter.read(whole.substring(mark), reports::point);
    }
  }

  /** Waits until all is read, or until only a process that could not be ended holds the pipe. */
  void awaitEnd(Thread own) throws InterruptedException {
    for (long seen = -1; own.isAlive() && !(waiting && seen == reads.get()); ) {
      seen = reads.get();
      own.join(2_000);
    }
  }

  String tail() {
    return tail.strip();
  }

  private int read(InputStream output, byte[] buffer) throws IOException {
    waiting = true;
    int count = output.read(buffer);
    waiting = false;
    reads.incrementAndGet();
    return count;
  }

  private String drain() {
    String text = line.toString(UTF_8);
    int mark = text.indexOf(LineReporter.MARK);
    if (mark < 0) {
      log.write(line.toByteArray(), 0, line.size());
    } else {
      log.print(text.substring(0, mark));
    }
    line.reset();
    return text;
  }
}
