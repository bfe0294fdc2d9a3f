package io.katib4j.internal.report;

import io.katib4j.MetricsReporter;
import io.katib4j.ReportMode;
import io.katib4j.internal.Address;
import io.katib4j.internal.Current;
import io.katib4j.internal.Log;
import io.katib4j.internal.Names;
import io.katib4j.internal.Rank;
import io.katib4j.internal.Settings;
import io.katib4j.internal.program.EnvironmentParameters;
import java.time.Duration;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Resolves a reporter's settings and makes it. */
public final class Reporters {
  private static final String MODE = "KATIB4J_MODE";

  private static volatile @Nullable MetricsReporter outsideTrials;

  private Reporters() {}

  /** Returns the reporter that this thread's static calls reach. */
  public static MetricsReporter current() {
    MetricsReporter reporter = Current.reporter();
    if (reporter == null) {
      reporter = outsideTrials;
    }
    return reporter != null ? reporter : createOnce();
  }

  private static synchronized MetricsReporter createOnce() {
    if (outsideTrials == null) {
      outsideTrials = create(null, null, null, null, null, null);
    }
    return outsideTrials;
  }

  /** Makes a reporter for the user's code. A null argument is taken from the settings. */
  public static MetricsReporter create(
      @Nullable String trialName,
      @Nullable Address address,
      @Nullable ReportMode mode,
      @Nullable Duration flushTimeout,
      @Nullable Boolean thinning,
      @Nullable Boolean firstRankOnly) {
    boolean toTrial =
        address == null && (mode == null || mode == ReportMode.AUTO || mode == ReportMode.PUSH);
    if (toTrial && Current.isInTrial(trialName)) {
      return new CurrentReporter(Reporters::current);
    }
    if (toTrial && trialName == null && System.getenv(EnvironmentParameters.VARIABLE) != null) {
      return new LineReporter();
    }
    String trainJob = Settings.get(Settings.TRAINER_URL);
    ReportMode wanted = modeOfRank(trialName, mode, firstRankOnly, trainJob != null);
    if (wanted == ReportMode.OFF) {
      return silent();
    }
    Address target = address != null ? address : Address.configured();
    String trial = trialName != null ? trialName : Settings.get(Settings.TRIAL_NAME);
    Duration timeout = flushTimeout != null ? flushTimeout : configuredFlushTimeout();
    boolean thins = thinning != null ? thinning : configuredThinning();
    Sink sink = sink(wanted, trial, target, trainJob != null);
    return trainJob != null && Rank.isFirst()
        ? TrainJobReporter.start(sink, thins, timeout, trainJob)
        : AsyncReporter.start(sink, thins, timeout);
  }

  /** Makes a reporter that keeps nothing. */
  public static Recorder silent() {
    return new SilentReporter();
  }

  /** Returns the mode, which is off in a rank that is not to report. */
  private static ReportMode modeOfRank(
      @Nullable String trialName,
      @Nullable ReportMode mode,
      @Nullable Boolean firstRankOnly,
      boolean inTrainJob) {
    ReportMode wanted = mode != null ? mode : configuredMode();
    boolean chosen = firstRankOnly != null || Settings.get(Settings.FIRST_RANK_ONLY) != null;
    boolean firstOnly =
        firstRankOnly != null ? firstRankOnly : Settings.flag(Settings.FIRST_RANK_ONLY, false);
    if (wanted == ReportMode.OFF || (chosen && !firstOnly)) {
      return wanted;
    }
    boolean pushes =
        wanted != ReportMode.STDOUT
            && (trialName != null || Settings.get(Settings.TRIAL_NAME) != null);
    Rank rank = Rank.ofProcess();
    if (rank == null) {
      if (firstOnly && pushes) {
        Log.warn(
            "Only the first rank is to report, but no variable gives this process a rank, so it"
                + " reports. If the trial has several pods, make its Job Indexed, or set "
                + Rank.SETTING
                + " in each.");
      }
    } else if (rank.number > 0 && (firstOnly || pushes || (inPod() && !inTrainJob))) {
      if (!chosen) {
        Log.warn(
            "This process is rank "
                + rank.number
                + " by "
                + rank.variable
                + ", so it reports no metrics: Katib would merge them with the first rank's. Set "
                + Settings.FIRST_RANK_ONLY
                + "=false if it has metrics of its own, or true to leave out this line.");
      }
      return ReportMode.OFF;
    }
    return wanted;
  }

  public static Duration configuredFlushTimeout() {
    return Duration.ofNanos(
        (long) (1e9 * Math.min(1e9, Settings.positive("KATIB4J_FLUSH_TIMEOUT", 30))));
  }

  public static boolean configuredThinning() {
    return Settings.flag("KATIB4J_THINNING", true);
  }

  private static Sink sink(
      ReportMode mode, @Nullable String trial, Address address, boolean inTrainJob) {
    if (mode != ReportMode.STDOUT && trial != null) {
      return new PushSink(Names.checkStorable("trial name", trial), address);
    }
    String fix =
        "Katib 0.18 and later set KATIB_TRIAL_NAME for the Push collector. Otherwise set it in the"
            + " trial template from a trial parameter whose reference is ${trialSpec.Name}.";
    if (mode == ReportMode.PUSH && !inTrainJob) {
      throw new IllegalArgumentException("Cannot push metrics: the trial name is missing. " + fix);
    }
    if (mode == ReportMode.PUSH) {
      Log.warn(
          "The trial name is missing in this TrainJob, so metrics are printed and not pushed. The"
              + " first rank's reach the job's status. If the job is a trial: "
              + fix);
    } else if (mode == ReportMode.AUTO && inPod() && !inTrainJob) {
      Log.warn(
          "The trial name is missing in this pod, so metrics are printed and not pushed. "
              + fix
              + " With the StdOut collector, set KATIB4J_MODE=stdout.");
    }
    return new StdoutSink();
  }

  private static boolean inPod() {
    return System.getenv("KUBERNETES_SERVICE_HOST") != null;
  }

  private static ReportMode configuredMode() {
    String text = Settings.get(MODE);
    try {
      return text == null ? ReportMode.AUTO : ReportMode.valueOf(text.toUpperCase(Locale.ROOT));
    } catch (IllegalArgumentException e) {
      throw Settings.invalid(MODE, String.valueOf(text), "auto, push, stdout or off");
    }
  }
}
