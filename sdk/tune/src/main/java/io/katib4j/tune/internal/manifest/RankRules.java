package io.katib4j.tune.internal.manifest;

import io.katib4j.internal.Rank;
import io.katib4j.internal.Settings;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Warns of a trial whose several pods all report under its one name. */
final class RankRules {
  private static final String SETTING = Settings.FIRST_RANK_ONLY;
  private static final String MERGE =
      "makes several ranks for each trial. Katib merges the metrics that they report, so the best"
          + " rank's score wins. ";
  private static final String FIX =
      "Set "
          + SETTING
          + " to \"true\" in each rank's env, or to \"false\" if the code sees to that.";

  private RankRules() {}

  static void check(Value spec, List<Value> pods, Problems problems) {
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
    if (kind.equals("JobSet") && jobs(job) > 1 && !mentions(trial, Rank.SETTING)) {
      number =
          "Each of its Jobs counts its pods from 0, so set "
              + Rank.SETTING
              + " to 0 in one pod alone, and above 0 in the others. ";
    }
    // The leader reports either way, and mpirun can hand its own variables to the workers.
    boolean chosen =
        mentions(trial, SETTING)
            && (kind.equals("MPIJob")
                || pods.stream()
                    .filter(pod -> !pod.path().matches("(?i).*\\.(master|chief|ps)\\.template"))
                    .allMatch(pod -> mentions(pod, SETTING)));
    boolean leftToCode =
        trial
            .all()
            .anyMatch(
                each ->
                    each.get("name").text().equals(SETTING)
                        && each.get("value").text().equalsIgnoreCase("false"));
    if (!chosen || (!number.isEmpty() && !leftToCode && !mentions(trial, Rank.SETTING))) {
      problems.warning(several, MERGE + number + FIX);
    }
  }

  /** Returns the field that makes more than one rank, if there is one. */
  private static @Nullable Value several(String kind, Value job) {
    List<Value> counts = new ArrayList<>();
    switch (kind) {
      case "Job" -> counts.add(size(job));
      case "TrainJob" -> counts.add(job.get("trainer").get("numNodes"));
      case "MPIJob" -> {
        counts.add(job.get("mpiReplicaSpecs").get("Worker").get("replicas"));
        counts.add(job.get("slotsPerWorker"));
      }
      case "JobSet" -> {
        Value jobs = job.get("replicatedJobs");
        if (jobs(job) > 1) {
          return jobs;
        }
        jobs.items().forEach(each -> counts.add(size(each.get("template").get("spec"))));
      }
      default -> {
        return job.keys().values().stream()
            .filter(
                roles ->
                    roles.path().endsWith("ReplicaSpecs") && replicas(roles.keys().values()) > 1)
            .findFirst()
            .orElse(null);
      }
    }
    return counts.stream().filter(count -> count(count) > 1).findFirst().orElse(null);
  }

  private static Value size(Value job) {
    return job.get(job.get("completions").exists() ? "completions" : "parallelism");
  }

  private static long jobs(Value jobSet) {
    return replicas(jobSet.get("replicatedJobs").items());
  }

  private static long replicas(Collection<Value> groups) {
    return groups.stream().mapToLong(each -> count(each.get("replicas"))).sum();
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
