package io.katib4j.tune.internal.manifest;

/** A fault after which the rest of a file cannot be read. */
final class Unreadable extends Exception {
  private static final long serialVersionUID = 1L;

  final int line;

  Unreadable(int line, String message) {
    super(message);
    this.line = line;
  }
}
