package io.katib4j.tune.internal.imports;

import java.io.IOException;

/** A fault of a file, as a clause with its place and its fix. */
final class Unreadable extends IOException {
  private static final long serialVersionUID = 1L;

  Unreadable(String clause) {
    super(clause);
  }
}
