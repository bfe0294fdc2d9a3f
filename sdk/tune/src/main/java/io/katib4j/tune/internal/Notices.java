package io.katib4j.tune.internal;

import io.katib4j.internal.Settings;

/** One-line news for the person who waits. It is silenced with progress. */
public final class Notices {
  private Notices() {}

  public static boolean enabled() {
    return Settings.flag("KATIB4J_PROGRESS", true);
  }

  public static void say(String message) {
    if (enabled()) {
      System.err.println("[katib4j] " + message);
    }
  }
}
