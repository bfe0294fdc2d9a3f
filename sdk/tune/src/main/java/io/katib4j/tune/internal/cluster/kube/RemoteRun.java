package io.katib4j.tune.internal.cluster.kube;

import io.katib4j.internal.Clock;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Outputs;
import io.katib4j.tune.internal.run.Run;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Study;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * An experiment on a cluster, of either way. A wait for it outlasts an outage of the API server.
 */
public abstract class RemoteRun implements Run {
  protected static final Duration REFRESH = Duration.ofMillis(600);

  /** How long the API server may be away before a wait gives up. */
  private static final Duration OUTAGE = Duration.ofMinutes(10);

  /** A server that has just started refuses everyone until it has read its roles. */
  private static final Duration REFUSAL = Duration.ofSeconds(10);

  protected final Kube kube;
  private final String name;
  private final String key;
  private @Nullable Snapshot last;
  private long refreshedNanos;
  private long answeredNanos;
  private long unrefusedNanos;

  protected RemoteRun(Kube kube, String name, String key) {
    this.kube = kube;
    this.name = name;
    this.key = key;
    this.answeredNanos = kube.clock().nanos();
    this.unrefusedNanos = answeredNanos - REFUSAL.toNanos();
  }

  /** Takes a wait's next look, which also says what holds it up, and mends what it can. */
  protected abstract Snapshot tend();

  /** Returns the study without asking the cluster. */
  protected abstract Study knownStudy();

  protected abstract Outputs.Source outputOf(TrialRecord trial);

  @Override
  public String name() {
    return name;
  }

  @Override
  public Clock clock() {
    return kube.clock();
  }

  @Override
  public boolean isClosed() {
    return kube.isClosed();
  }

  @Override
  public Snapshot poll(Duration wait) throws InterruptedException {
    clock().sleep(wait);
    return refresh(wait.isZero());
  }

  @Override
  public Path output(TrialRecord trial) {
    return Outputs.temporary(key + "/output/" + trial.name(), outputOf(trial));
  }

  @Override
  public void copyOutput(TrialRecord trial, Path folder) {
    Outputs.fill(folder, outputOf(trial));
  }

  /** Returns one that runs. {@code obstacle} words the first finding that is fatal. */
  public static Snapshot running(
      Study study,
      List<TrialRecord> trials,
      List<Finding> findings,
      UnaryOperator<String> obstacle) {
    return new Snapshot(
        study,
        ExperimentState.RUNNING,
        "",
        trials,
        findings.stream().filter(each -> !each.fatal()).map(Finding::text).distinct().toList(),
        findings.stream()
            .filter(Finding::fatal)
            .map(Finding::text)
            .findFirst()
            .map(obstacle)
            .orElse(null));
  }

  private synchronized Snapshot refresh(boolean newWait) {
    long now = clock().nanos();
    if (newWait) {
      answeredNanos = now;
    } else if (last != null && !clock().passed(refreshedNanos, REFRESH)) {
      return last;
    }
    try {
      last = tend();
      answeredNanos = clock().nanos();
      unrefusedNanos = answeredNanos;
    } catch (KubeException e) {
      if (e.mayHeal()) {
        unrefusedNanos = clock().nanos();
      }
      // From the start of this call, whose own retries may have spanned the restart.
      if (now - unrefusedNanos >= REFUSAL.toNanos() || now - answeredNanos > OUTAGE.toNanos()) {
        throw e;
      }
      last =
          running(
              last != null ? last.study() : knownStudy(),
              last != null ? last.trials() : List.of(),
              List.of(Finding.note(e.getMessage() + " Trying again.")),
              UnaryOperator.identity());
    }
    refreshedNanos = clock().nanos();
    return last;
  }
}
