package io.katib4j.tune.internal;

import java.util.function.IntSupplier;

/** Something that a message tells its reader to use, in the words of a program or of a shell. */
public enum Advice {
  AWAIT("await()", "'katib4j watch'"),
  RESUME("resume()", "'katib4j resume'"),
  STOP("stop()", "'katib4j stop'"),
  LIST("list()", "'katib4j list'"),
  RESULT("result()", "'katib4j list'"),
  EVENTS("events()", "'katib4j show --events'"),
  GET("get(name)", "the next command"),
  DELETE("delete(\"%s\")", "'katib4j delete %s'"),
  AWAIT_AGAIN("await it again, or find it with get(\"%s\")", "watch it again"),
  HOME("local(Path)", "--home"),
  REOPEN(
      "open the new place with local(Path) and resume() it there",
      "open the new place with --home and resume it there"),
  LOCAL("use KatibClient.local()", "leave out the cluster's flags for a local folder"),
  POOL("katib(false)", "--pool"),
  CONTEXT("context(...)", "--context"),
  NAMESPACE("namespace(...)", "--namespace"),
  CLUSTER_OPTIONS("ClusterOptions", "--context and --namespace"),
  TIME_BUDGET("setTimeBudget", "--time-budget"),
  MAX_TRIALS("maxTrials", "--max-trials"),
  PARALLEL_TRIALS("parallelTrials", "--parallel-trials"),
  MAX_FAILED_TRIALS("maxFailedTrials", "--max-failed-trials");

  private static final ThreadLocal<Boolean> IN_SHELL = ThreadLocal.withInitial(() -> false);

  private final String java;
  private final String shell;

  Advice(String java, String shell) {
    this.java = java;
    this.shell = shell;
  }

  /** Runs a command, whose thread's messages are for a shell's user. */
  public static int forShell(IntSupplier command) {
    IN_SHELL.set(true);
    try {
      return command.getAsInt();
    } finally {
      IN_SHELL.remove();
    }
  }

  /** Returns its words about one experiment. */
  public String of(String experiment) {
    return toString().replace("%s", experiment);
  }

  @Override
  public String toString() {
    return IN_SHELL.get() ? shell : java;
  }
}
