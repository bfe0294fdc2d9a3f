package io.katib4j.internal.trial;

import java.io.PrintStream;
import java.nio.charset.Charset;

/** A standard stream that later trials need, so that closing it only flushes. */
final class LastingStream extends PrintStream {
  /** Wraps the stream of that {@code name}: stdout or stderr. */
  LastingStream(PrintStream standard, String name) {
    super(standard, true, charset(name));
  }

  @Override
  public void close() {
    flush();
  }

  private static Charset charset(String name) {
    try {
      return Charset.forName(
          System.getProperty(name + ".encoding", System.getProperty("sun." + name + ".encoding")));
    } catch (IllegalArgumentException e) {
      // Before Java 19 it is mostly unset, and the JVM falls back in the same way.
      return Charset.defaultCharset();
    }
  }
}
