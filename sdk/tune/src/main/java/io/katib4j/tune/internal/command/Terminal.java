package io.katib4j.tune.internal.command;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.katib4j.KatibException;
import io.katib4j.internal.Threads;
import io.katib4j.tune.internal.Json;
import java.io.BufferedReader;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A command's streams: data goes to {@code out}, in UTF-8, and all else to {@code err}.
 *
 * @param patience how long a question waits for its answer
 */
public record Terminal(InputStream in, PrintStream out, PrintStream err, Duration patience) {
  /** Control characters but the line feed, and those that reverse the direction of text. */
  private static final Pattern STEERING =
      Pattern.compile("[\\p{Cc}\\u202a-\\u202e\\u2066-\\u2069&&[^\\n]]");

  /** A pipe that nobody writes to must not hold a script up for long. */
  @SuppressWarnings("SystemConsoleNull")
  public static Terminal system() {
    Duration patience = System.console() == null ? Duration.ofSeconds(20) : Duration.ofMinutes(10);
    return new Terminal(System.in, System.out, System.err, patience);
  }

  /** Returns text that stays on its line. */
  public static String flat(String text) {
    return harmless(text).replace('\n', ' ');
  }

  /** Writes exactly this. */
  public void data(String text) {
    out.writeBytes(text.getBytes(UTF_8));
    if (out.checkError()) {
      throw new KatibException(
          "Cannot write to standard output: its reader has gone, or its disk is full.");
    }
  }

  /** Writes lines for people. */
  public void text(String lines) {
    data(harmless(lines) + "\n");
  }

  public void json(Object value) {
    data(Json.tree(value).toPrettyString() + "\n");
  }

  /** Says nothing after Ctrl-C, which makes whatever was under way fail. */
  public void say(String message) {
    if (!Threads.isExiting()) {
      err.println("katib4j: " + harmless(message));
    }
  }

  /** Returns a stream for the library's progress and warnings, which treats them as ours. */
  public PrintStream forLibrary() {
    return new PrintStream(err, true) {
      @Override
      public void print(@Nullable String text) {
        err.print(text);
      }

      @Override
      public void println(@Nullable String line) {
        err.println(harmless(String.valueOf(line)));
      }
    };
  }

  /** Returns the line that answers a question, or null if none comes. */
  public @Nullable String ask(String question) throws InterruptedException {
    err.print(flat(question) + " ");
    err.flush();
    FutureTask<String> reading =
        new FutureTask<>(new BufferedReader(new InputStreamReader(in, UTF_8))::readLine);
    Threads.daemon("katib4j-answer", reading);
    String answer;
    try {
      answer = reading.get(patience.toMillis(), MILLISECONDS);
    } catch (ExecutionException | TimeoutException e) {
      answer = null;
    }
    if (answer == null) {
      err.println();
    }
    return answer;
  }

  private static String harmless(String text) {
    return STEERING.matcher(text).replaceAll(" ");
  }
}
