package io.katib4j.proto;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A suggestion service's answer: new trials, or why there are none. */
public final class SuggestionReply {
  private final Map<String, Map<String, String>> trials;
  private final Map<String, String> settings;
  private final @Nullable String refusal;

  private SuggestionReply(
      Map<String, Map<String, String>> trials,
      Map<String, String> settings,
      @Nullable String refusal) {
    this.trials = trials;
    this.settings = settings;
    this.refusal = refusal;
  }

  /**
   * Starts trials.
   *
   * @param trials each one's parameters, by its name and in order
   * @param settings what the controller is to store with them, and send back
   */
  public static SuggestionReply of(
      Map<String, Map<String, String>> trials, Map<String, String> settings) {
    return new SuggestionReply(trials, settings, null);
  }

  /** Starts no trial. The controller shows the reason in an event, and asks again later. */
  public static SuggestionReply refuse(String reason) {
    return new SuggestionReply(Map.of(), Map.of(), reason);
  }

  /** Returns each new trial's parameters, by its name. */
  public Map<String, Map<String, String>> trials() {
    return trials;
  }

  /** Returns the settings to store. */
  public Map<String, String> settings() {
    return settings;
  }

  /** Returns why there are no trials, or null if there are. */
  public @Nullable String refusal() {
    return refusal;
  }
}
