package io.katib4j.internal.trial;

import io.katib4j.internal.Clock;
import io.katib4j.internal.Values;
import io.katib4j.internal.channel.Host;
import io.katib4j.internal.channel.HostClient;
import io.katib4j.internal.log.Journal;
import io.katib4j.internal.program.Dialect;
import io.katib4j.internal.report.KatibCopy;
import io.katib4j.internal.report.TrialReporter;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What every trial of an experiment needs to know. It travels in the bundle. */
public final class TrialPlan implements Serializable {

  /** The bundle's entry point, which holds the plan and the objective and lists the class path. */
  public static final String LAUNCHER = "trial.jar";

  /** The bundle's folder of shipped files. */
  public static final String DATA = "data";

  public static final String PLAN_RESOURCE = "katib4j-trial/plan.ser";
  public static final String OBJECTIVE_RESOURCE = "katib4j-trial/objective.ser";

  /** The file in which a pod leaves its last words for Kubernetes. */
  public static final String OUTCOME_VARIABLE = "KATIB4J_OUTCOME_FILE";

  /** The folder for a trial's output. */
  public static final String OUTPUT_VARIABLE = "KATIB4J_OUTPUT";

  /** The process whose death ends a trial's JVM. */
  public static final String PARENT_VARIABLE = "KATIB4J_PARENT_PID";

  /** The experiment's random key, by which its host knows its trials. */
  public static final String KEY_VARIABLE = "KATIB4J_KEY";

  /** Where that one listens. It speaks for the experiment's host too. */
  public static final String CHANNEL_VARIABLE = "KATIB4J_CHANNEL";

  /** How many pods of this rank have failed; empty if the Job does not say. Unset means none. */
  public static final String FAILURES_VARIABLE = "KATIB4J_FAILURES";

  /** Which of several workers this is. */
  public static final String RANK_VARIABLE = "KATIB4J_WORKER";

  /** The address at which other workers reach this one. */
  public static final String HOST_VARIABLE = "KATIB4J_HOST";

  /** What the workers that run together have in common. */
  public static final String RENDEZVOUS_VARIABLE = "KATIB4J_MEETING";

  /** Set if a pool's worker may run many trials in one JVM. */
  public static final String REUSE_VARIABLE = "KATIB4J_REUSED";

  /** Starts the line in which a trial's JVM tells why it failed. */
  public static final String FAILED_LINE = "[katib4j] The trial failed: ";

  /** The system property that makes a trial's JVM load the objective and exit. */
  public static final String CHECK_PROPERTY = "katib4j.rehearsal";

  private static final long serialVersionUID = 1L;

  final Scoring scoring;

  /** The steps at which the engine may stop a trial, in order. */
  final long[] decisions;

  private boolean byReports;

  int workers = 1;
  @Nullable Dialect dialect;

  /** The metrics that the Experiment declares; none if trials do not run on Katib. */
  final ArrayList<String> declared = new ArrayList<>();

  public final Decoder decoder;
  private final LinkedHashMap<String, String> files;

  /**
   * Makes a plan.
   *
   * @param files each shipped file's path in the bundle, by its name
   */
  public TrialPlan(Scoring scoring, long[] decisions, Decoder decoder, Map<String, String> files) {
    this.scoring = scoring;
    this.decisions = decisions.clone();
    this.decoder = decoder;
    this.files = new LinkedHashMap<>(files);
  }

  /** Sets how many processes run a trial, and returns this plan. */
  public TrialPlan runBy(int workers) {
    this.workers = workers;
    return this;
  }

  /** Sets how a command is spoken to, and returns this plan. */
  public TrialPlan speaking(Dialect dialect) {
    this.dialect = dialect;
    return this;
  }

  /** Sets whether decisions count the objective's reports and not its steps, and returns this. */
  public TrialPlan byReports(boolean byReports) {
    this.byReports = byReports;
    return this;
  }

  /** Sets the metrics that go to Katib's DB manager too, and returns this plan. */
  public TrialPlan onKatib(List<String> metrics) {
    declared.addAll(metrics);
    return this;
  }

  /** Returns rank 0's reporter, which goes on from what earlier attempts have left. */
  public TrialReporter reporter(
      Host host, AttemptId attemptId, Output output, @Nullable KatibCopy copy) {
    Journal journal = new Journal(scoring.objective, output::spool);
    if (attemptId.attempt > 1) {
      output.restore(journal);
    }
    return reporter(journal, host, attemptId, copy);
  }

  /** Returns a reporter that adds to that journal. */
  public TrialReporter reporter(
      Journal journal, Host host, AttemptId attemptId, @Nullable KatibCopy copy) {
    HostClient hostClient =
        new HostClient(
            host,
            attemptId.trial,
            attemptId.id,
            attemptId.failures,
            journal,
            decisions,
            Clock.SYSTEM);
    return new TrialReporter(journal, hostClient.byReports(byReports), copy);
  }

  /** Decodes a trial's arguments, and adds the constants. */
  Values values(List<String> arguments) {
    return new Values(decoder.decode(arguments), decoder.conditions);
  }

  Map<String, Path> files(Path bundle) {
    Map<String, Path> paths = new LinkedHashMap<>();
    files.forEach((name, path) -> paths.put(name, bundle.resolve(path)));
    return paths;
  }
}
