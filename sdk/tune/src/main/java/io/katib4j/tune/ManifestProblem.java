package io.katib4j.tune;

/**
 * One thing that is wrong with a manifest.
 *
 * @param line where it is, from 1
 * @param isError whether Katib would refuse the Experiment, hang on it or ignore a field; otherwise
 *     this is a warning
 * @param message the cause and the fix
 */
public record ManifestProblem(int line, boolean isError, String message) {
  /** Returns {@code LINE: error: MESSAGE}, or the same with {@code warning}. */
  @Override
  public String toString() {
    return line + (isError ? ": error: " : ": warning: ") + message;
  }
}
