package io.katib4j.tune.internal.cli;

import static java.util.Map.entry;

import java.util.List;
import java.util.Map;

/**
 * Turns the library's advice to call a method into advice to run a command. It goes by whole
 * phrases, so that a method in a user's own text stays. Advice about the spec stays Java, since
 * that is where it must be followed.
 */
public final class Rewording {
  static final List<Map.Entry<String, String>> PHRASES =
      List.of(
          entry("list() returns", "'katib4j list' shows"),
          entry("resume() carries on", "'katib4j resume' carries on"),
          entry("and call resume()", "and run 'katib4j resume'"),
          entry("or stop() it first", "or end it with 'katib4j stop'"),
          entry("See result(), or repeat the call", "See 'katib4j list', or try again"),
          entry("Wait for it with await()", "Wait for it with 'katib4j watch'"),
          entry("Call stop() again, resume() or", "Run 'katib4j stop' again, resume it or"),
          entry("with local(Path) and resume() it", "with --home and resume it"),
          entry("get(name) returns the new", "the next command finds the new"),
          entry("another folder to local(Path)", "another folder to --home"),
          entry("one with context(...)", "one with --context"),
          entry("one with namespace(...)", "one with --namespace"),
          entry(
              "or use KatibClient.local()", "or leave out the cluster's flags for a local folder"),
          entry("a kubeconfig, or ClusterOptions", "a kubeconfig, or --context and --namespace"),
          entry("; events() shows", "; 'katib4j show --events' shows"),
          entry("; events() may", "; 'katib4j show --events' may"));

  private Rewording() {}

  public static String of(String message) {
    String text = message;
    for (Map.Entry<String, String> phrase : PHRASES) {
      text = text.replace(phrase.getKey(), phrase.getValue());
    }
    return text.replaceAll("until delete\\(\"([-a-z0-9]+)\"\\)", "until 'katib4j delete $1'")
        .replaceAll("await it again, or find it with get\\(\"[-a-z0-9]+\"\\)", "watch it again");
  }

  /** Names the flags in the refusal of a budget. */
  public static String ofBudget(String message) {
    return message
        .replace("maxTrials", "--max-trials")
        .replace("parallelTrials", "--parallel-trials")
        .replace("maxFailedTrials", "--max-failed-trials");
  }
}
