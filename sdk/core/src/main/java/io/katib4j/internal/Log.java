package io.katib4j.internal;

/** Katib4j's own log: SLF4J where it has a provider, and otherwise warnings to standard error. */
public final class Log {
  private Log() {}

  public static void warn(String message) {
    if (Provider.ACTIVE) {
      Loggers.getLogger("io.katib4j").warn(message);
    } else {
      alert(message);
    }
  }

  /** Writes to standard error whatever the logging set-up: loggers may be closed at exit. */
  public static void alert(String message) {
    System.err.println("[katib4j] WARNING: " + message);
  }

  public static void info(String message) {
    if (Provider.ACTIVE) {
      Loggers.getLogger("io.katib4j").info(message);
    }
  }

  /** Holds the answer, so that SLF4J is looked for only when there is something to log. */
  private static final class Provider {
    static final boolean ACTIVE = find();

    private static boolean find() {
      try {
        return Loggers.isActive();
      } catch (LinkageError e) {
        return false;
      }
    }
  }
}
