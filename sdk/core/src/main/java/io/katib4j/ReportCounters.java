package io.katib4j;

/** What has become of the points given to a reporter. Each point is in exactly one count. */
public interface ReportCounters {
  /** Returns how many points are stored, or printed in {@link ReportMode#STDOUT}. */
  long sent();

  /** Returns how many points wait to be sent. */
  long pending();

  /** Returns how many points were left out to keep a history readable or memory bounded. */
  long thinned();

  /** Returns how many points were not finite, or were printed because they could not be stored. */
  long rejected();
}
