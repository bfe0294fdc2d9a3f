package io.katib4j.tune.internal.manifest;

import io.katib4j.internal.Rank;
import io.katib4j.internal.Settings;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Warns of a trial whose pods have no ranks that tell them apart, so that all are heard. */
final class RankRules {
  private static final String SETTING = Settings.FIRST_RANK_ONLY;
  private static final String MERGE =
      "makes several ranks for each trial. Katib merges the metrics that they report, so the best"
          + " rank's score wins. ";
  private static final String FIX =
      "Only the first rank reports then. Or set "
          + SETTING
          + " to \"false\" if the code sees to that.";

  private RankRules() {}

  static void check(Value spec, Problems problems) {
    Value template = spec.get("trialTemplate");
    Value trial = template.get("trialSpec");
    String kind = trial.get("kind").text();
    Value job = trial.get("spec");
    Value several = several(kind, job);
    if (several == null) {
      return;
    }
    boolean unnumbered = kind.equals("Job") && !job.get("completionMode").text().equals("Indexed");
    String number =
        unnumbered ? "Set completionMode to Indexed, which gives each pod a rank. " : "";
    if (!CollectorRules.kind(spec).equals("Push")) {
      // Of the other kinds, Katib gives only the leader a collector.
      if (kind.equals("Job") && template.get("primaryPodLabels").keys().isEmpty()) {
        problems.warning(
            several,
            MERGE
                + number
                + "Collect from the first alone, with primaryPodLabels:"
                + " {batch.kubernetes.io/job-completion-index: \"0\"}.");
      }
      return;
    }
    if (kind.equals("JobSet")) {
      number =
          "Each of its Jobs counts its pods from 0, so set "
              + Rank.SETTING
              + " to 0 in one pod alone, and above 0 in the others. ";
    }
    boolean leftToCode =
        trial
            .all()
            .anyMatch(
                each ->
                    each.get("name").text().equals(SETTING)
                        && each.get("value").text().equalsIgnoreCase("false"));
    if (!number.isEmpty() && !leftToCode && !mentions(trial, Rank.SETTING)) {
      problems.warning(several, MERGE + number + FIX);
    }
  }

  /** Returns the field that makes more than one pod, unless an operator gives each its rank. */
  private static @Nullable Value several(String kind, Value job) {
    if (kind.equals("Job")) {
      return count(size(job)) > 1 ? size(job) : null;
    }
    return kind.equals("JobSet") && jobs(job) > 1 ? job.get("replicatedJobs") : null;
  }

  private static Value size(Value job) {
    return job.get(job.get("completions").exists() ? "completions" : "parallelism");
  }

  private static long jobs(Value jobSet) {
    return jobSet.get("replicatedJobs").items().stream()
        .mapToLong(each -> count(each.get("replicas")))
        .sum();
  }

  private static int count(Value number) {
    return Objects.requireNonNullElse(number.whole(), 1);
  }

  /** Finds a setting as a variable, or as a property in a command. */
  private static boolean mentions(Value part, String setting) {
    return part.all()
        .anyMatch(each -> each.text().toUpperCase(Locale.ROOT).replace('.', '_').contains(setting));
  }
}
