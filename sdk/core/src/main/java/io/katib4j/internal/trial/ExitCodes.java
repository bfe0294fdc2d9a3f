package io.katib4j.internal.trial;

/** The kinds of an attempt's ending. They are exit codes, since a pod tells its Job by those. */
public final class ExitCodes {
  public static final int FAILED = 1;

  /** It ended only because another worker did, so it is no failure of its own. */
  public static final int FOLLOWED = 75;

  /** The retries are spent. An earlier pod has the reason. */
  public static final int NO_RETRY_LEFT = 76;

  /** It has been interrupted too often. */
  public static final int NO_RESTART_LEFT = 77;

  /** It was told to stop. */
  public static final int TERMINATED = 143;

  private ExitCodes() {}

  /** Ends an attempt, from any thread. Only the first call counts. */
  public interface Ending {
    void end(int code, String reason);
  }
}
