package io.katib4j.internal.trainer;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.katib4j.internal.Names;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * The latest value of each metric that Trainer can take. It refuses a whole update for one more.
 */
final class JobStatus {
  private static final String SO_FAR = " so far";
  private static final int MAX_METRICS = 256;
  private static final int MAX_NAME_CHARACTERS = 64;

  /** Of an update's 64 KiB, what the other fields leave. */
  private static final int MAX_METRICS_BYTES = 65_536 - 256;

  /** An entry without its name, at the longest value, so that a metric that fits stays. */
  private static final int ENTRY_BYTES = entry("", SO_FAR).length() + ",".length() + 24;

  private final Map<String, String> metrics = new LinkedHashMap<>();
  private int bytes;

  /** Returns false, and changes nothing, if Trainer's limits leave the metric no place. */
  boolean put(String name, String value) {
    if (!metrics.containsKey(name)) {
      int size = escape(name).getBytes(UTF_8).length + ENTRY_BYTES;
      if (name.codePointCount(0, name.length()) > MAX_NAME_CHARACTERS
          || metrics.size() == MAX_METRICS
          || bytes + size > MAX_METRICS_BYTES) {
        return false;
      }
      bytes += size;
    }
    metrics.put(name, value);
    return true;
  }

  boolean isEmpty() {
    return metrics.isEmpty();
  }

  static String leftOut(String name) {
    return "The TrainJob's status lacks the metric "
        + Names.quote(name)
        + ", and any other beyond Trainer's limits: "
        + MAX_NAME_CHARACTERS
        + " characters in a name, "
        + MAX_METRICS
        + " metrics and 64 KiB in all. Report fewer or shorter names to see them there. Katib and"
        + " standard output still get them.";
  }

  String json(boolean provisional, @Nullable Progress progress, long nowNanos, Instant now) {
    StringJoiner fields = new StringJoiner(",", "{\"trainerStatus\":{", "}}");
    fields.add("\"lastUpdatedTime\":\"" + now.truncatedTo(ChronoUnit.SECONDS) + "\"");
    if (progress != null) {
      fields.add("\"progressPercentage\":" + progress.percent());
      int left = progress.secondsLeft(nowNanos);
      if (left >= 0) {
        fields.add("\"estimatedRemainingSeconds\":" + left);
      }
    }
    StringJoiner entries = new StringJoiner(",", "\"metrics\":[", "]");
    metrics.forEach(
        (name, value) -> entries.add(entry(escape(name), provisional ? value + SO_FAR : value)));
    return fields.add(entries.toString()).toString();
  }

  private static String entry(String name, String value) {
    return "{\"name\":\"" + name + "\",\"value\":\"" + value + "\"}";
  }

  /** A metric's name has no control character. */
  private static String escape(String name) {
    return name.replace("\\", "\\\\").replace("\"", "\\\"");
  }
}
