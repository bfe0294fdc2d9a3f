package io.katib4j.proto;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A suggestion service's answer: new trials, or why there are none. */
public final class SuggestionReply {
  private final Map<String, Map<String, String>> trials;

  private final @Nullable String refusal;

  private SuggestionReply(Map<String, Map<String, String>> trials, @Nullable String refusal) {
    this.trials = trials;

    this.refusal = refusal;
  }

  /** Starts trials, given each one's parameters by its name and in order. */
  public static SuggestionReply of(Map<String, Map<String, String>> trials) {
    return new SuggestionReply(trials, null);
  }

  /** Starts no trial. The controller shows the reason in an event, and asks again later. */
  public static SuggestionReply refuse(String reason) {
    return new SuggestionReply(Map.of(), reason);
  }

  /** Returns each new trial's parameters, by its name. */
  public Map<String, Map<String, String>> trials() {
    return trials;
  }

  /** Returns why there are no trials, or null if there are. */
  public @Nullable String refusal() {
    return refusal;
  }
}
