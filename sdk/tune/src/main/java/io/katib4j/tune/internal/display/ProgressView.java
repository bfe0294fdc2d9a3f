package io.katib4j.tune.internal.display;

import io.katib4j.tune.internal.Notices;

/** Shows the progress of one wait. */
public interface ProgressView extends AutoCloseable {
  ProgressView NONE = update -> {};

  /** Returns the view that suits where this process prints. */
  static ProgressView forThisProcess() {
    if (!Notices.enabled()) {
      return NONE;
    }
    return NotebookProgress.AVAILABLE
        ? new NotebookProgress()
        : new TextProgress(System.err, TextProgress.isTerminal());
  }

  void show(Update update);

  @Override
  default void close() {}
}
