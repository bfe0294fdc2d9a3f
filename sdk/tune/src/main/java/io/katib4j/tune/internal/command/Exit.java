package io.katib4j.tune.internal.command;

import io.katib4j.ExperimentNotFoundException;
import io.katib4j.tune.ExperimentState;

/** The command line's exit codes. Scripts rely on them. */
public final class Exit {
  public static final int OK = 0;
  public static final int ERROR = 1;
  public static final int USAGE = 2;
  public static final int NOT_FOUND = 3;
  public static final int FAILED = 4;
  public static final int UNFINISHED = 5;

  private Exit() {}

  /** Returns the code of a wait that left an experiment in this state. */
  public static int of(ExperimentState state) {
    return switch (state) {
      case SUCCEEDED -> OK;
      case FAILED -> FAILED;
      case RUNNING, INTERRUPTED -> UNFINISHED;
    };
  }

  public static int of(Exception failure) {
    if (failure instanceof ExperimentNotFoundException) {
      return NOT_FOUND;
    }
    return failure instanceof IllegalArgumentException ? USAGE : ERROR;
  }
}
