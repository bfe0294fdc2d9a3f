package io.katib4j.tune.internal.cluster.katib;

import io.katib4j.KatibException;
import io.katib4j.internal.Address;
import io.katib4j.internal.Settings;
import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.internal.cluster.delivery.BundleTransfer;
import io.katib4j.tune.internal.cluster.delivery.Usage;
import io.katib4j.tune.internal.cluster.kube.Event;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.KubeException;
import io.katib4j.tune.internal.cluster.kube.KubeObject;
import io.katib4j.tune.internal.cluster.kube.Pod;
import io.katib4j.tune.internal.cluster.kube.RemoteRun;
import io.katib4j.tune.internal.engine.Ending;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Outputs;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.search.Algorithms;
import io.katib4j.tune.internal.search.StudyCheck;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Study;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/** An Experiment on Katib. */
final class ClusterRun extends RemoteRun {

  /** A watch can fall silent without ending, so a list checks it now and then. */
  private static final Duration RELIST = Duration.ofSeconds(30);

  /** How long a look, but never a wait, may take for the latest metrics. */
  private static final Duration LIVE_PATIENCE = Duration.ofSeconds(5);

  private final ClusterSettings settings;
  private final ExperimentView created;
  private final HostFiles files;
  private final Observer observer;
  private final PodMaintenance maintenance;
  private final StopAndResume stopAndResume;
  private final TrialLogs logs;

  private final DbManagerAccess dbManager;
  private final Histories histories;
  private final LiveMetrics live;
  private final Object budgetChange = new Object();
  private long listedNanos;

  ClusterRun(Kube kube, ClusterSettings settings, DbLink.Pool links, ExperimentView experiment) {
    super(kube, experiment.name(), experiment.key());
    this.settings = settings;
    this.created = experiment;
    this.files = new HostFiles(kube, experiment, settings.delivery());
    this.observer = new Observer(files);
    this.stopAndResume = new StopAndResume(kube, observer);
    this.maintenance = new PodMaintenance(kube, observer.reader(), stopAndResume);

    this.logs = new TrialLogs(files);
    String pushedTo =
        experiment.isOurs() ? experiment.trialPod().variable(Settings.DB_MANAGER_ADDRESS) : null;
    this.dbManager =
        new DbManagerAccess(
            kube,
            pushedTo == null ? settings.dbManager() : Address.parse(pushedTo),
            links,
            new RelayPod(kube, experiment, settings.delivery()));
    this.histories = new Histories(files, dbManager, observer);
    this.live = new LiveMetrics(histories, dbManager::freePod, observer::isOverQuota, kube.clock());
    this.listedNanos = kube.clock().nanos();
  }

  @Override
  public Snapshot snapshot() {
    return live.addTo(glance(), LIVE_PATIENCE);
  }

  @Override
  public Snapshot glance() {
    return observer.snapshot(observer.look(false), List.of());
  }

  @Override
  public Snapshot poll(Duration wait) throws InterruptedException {
    return live.addTo(super.poll(wait), Duration.ZERO);
  }

  @Override
  public void setBudget(Function<Study, Budget> change) {
    synchronized (budgetChange) {
      changeBudget(change);
    }
  }

  private void changeBudget(Function<Study, Budget> change) {

    KatibState now = observer.look(false);
    Budget wanted = change.apply(now.study());
    ExperimentView experiment = now.experiment();
    boolean retimed = !Objects.equals(wanted.timeMillis(), now.study().budget().timeMillis());
    if (retimed && !experiment.hasHost()) {
      throw new KatibException(
          "Cannot change the time budget of "
              + name()
              + ": this release's tune() did not make it. Start another, with startFrom(its"
              + " result).");
    }
    if (retimed
        && !experiment.hasOwnService()
        && now.ending() != null
        && now.ending().cause() == Ending.Cause.TIME) {
      // The time has been applied by lowering Katib's count.
      wanted =
          wanted.withMaxTrials(
              Math.max(wanted.maxTrials(), observer.reader().first().budget().maxTrials()));
    }
    Study study = now.study().withBudget(wanted);
    if (experiment.isOurs() && !experiment.hasOwnService()) {
      StudyCheck.refuse(
          "The new budget of " + name(),
          Algorithms.stockService(experiment.algorithm()).refusals(study));
    }
    Budget budget = experiment.hasOwnService() ? Budgets.forOwnService(study) : wanted;
    int active = now.observed().underWay().size();
    if (budget.parallelTrials() < Math.min(active, experiment.budget().parallelTrials())) {
      throw new KatibException(
          "Cannot lower the parallel trials of "
              + name()
              + " to "
              + budget.parallelTrials()
              + " while "
              + active
              + " are under way: Katib would delete its newest trials, finished ones too. Delete"
              + " the experiment and start another, or let it run.");
    }
    send(experiment, study, budget);
    if (retimed) {
      kube.annotate(
          ExperimentView.KIND,
          name(),
          Map.of(Annotations.TIME_BUDGET, String.valueOf(wanted.timeMillis())));
      KatibState later = observer.look(false);
      if (later.isRunning() && later.experiment().end() == null) {
        new HostPod(kube, later.experiment(), later.study())
            .wake(settings.delivery().startTimeout());
      }
    }
    resume();
  }

  @Override
  public void stop() {
    stopAndResume.stop();
  }

  @Override
  public void resume() {
    stopAndResume.resume(settings.delivery().startTimeout(), dbManager);
  }

  @Override
  public void delete() {
    observer.close();

    kube.delete(ExperimentView.KIND, name());
    ObjectiveSecret.remove(kube, created);
    // Its names stay taken until Katib has removed its finalizer, and Kubernetes what it owned.
    for (int i = 0; i < 50 && isLeft(); i++) {
      kube.pause(Duration.ofMillis(200));
    }
    if (created.isOurs() && created.ownPod().claim() != null) {
      // The host, or before format 3 a trial, writes to the claim until it has ended.
      for (int i = 0; i < 250 && writesToClaim(); i++) {
        kube.pause(Duration.ofMillis(200));
      }
      new BundleTransfer(kube, settings.delivery())
          .free(
              created.ownPod(),
              created.key(),
              created.annotation(Annotations.BUNDLE),
              () -> Usage.of(kube));
    }
  }

  @Override
  public Map<String, List<MetricPoint>> points(TrialRecord trial, String metric) {
    return histories.read(trial, metric);
  }

  @Override
  public void requireRoomToRead() {
    if (histories.readsRows() && live.isOverQuota()) {
      throw new KatibException("They may need a relay pod, and the trials need the quota.");
    }
  }

  @Override
  public String log(TrialRecord trial, int rank) {
    observer.requireKept();
    return logs.read(trial, rank);
  }

  @Override
  public void followLog(TrialRecord trial, Consumer<String> lines) throws InterruptedException {
    observer.requireKept();
    logs.follow(trial, this, lines);
  }

  @Override
  protected Outputs.Source outputOf(TrialRecord trial) {
    if (!created.isOurs() || created.ownPod().claim() == null) {
      throw new KatibException(
          "Cannot fetch the output of "
              + trial.name()
              + (created.isOurs()
                  ? ": it ended with the pod, as the experiment has no claim. To keep outputs, set"
                      + " claim(...)."
                  : ": only experiments that tune() made keep one. Have the trial write to a claim"
                      + " that it mounts."));
    }
    observer.requireKept();
    return new BundleTransfer(kube, settings.delivery())
        .output(created.ownPod(), created.key(), files.output(trial.name()));
  }

  @Override
  public List<Map<String, String>> suggestions() {
    observer.requireKept();
    return SuggestionView.of(kube, name()).assignments().stream()
        .map(observer.reader()::parameters)
        .toList();
  }

  @Override
  public List<String> events() {
    Observed observed = observer.look(false).observed();
    return kube.list(Kind.EVENT, Map.of()).stream()
        .filter(observed.concerns(observed.trials().stream().map(KubeObject::name).toList()))
        .map(Event::toString)
        .sorted()
        .toList();
  }

  @Override
  protected Snapshot tend() {
    long now = clock().nanos();
    boolean relist = clock().passed(listedNanos, RELIST);
    KatibState standing = observer.look(!relist);
    listedNanos = relist ? now : listedNanos;
    return observer.snapshot(standing, maintenance.tend(standing));
  }

  @Override
  protected Study knownStudy() {
    return observer.reader().study(created);
  }

  private void send(ExperimentView experiment, Study study, Budget budget) {
    // Katib has removed the service, and would make its own on a restart.
    HostPod removed =
        experiment.hasPod()
                && experiment.end() != null
                && experiment.resumesFromVolume()
                && budget.maxTrials() > experiment.trialCount()
            ? new HostPod(kube, experiment, study)
            : null;
    ExperimentView changed;
    try {
      if (removed != null) {
        removed.restart(settings.delivery().startTimeout());
      }
      changed = Budgets.send(kube, experiment, budget);
    } catch (KatibException e) {
      if (removed != null) {
        removed.remove();
      }
      throw e instanceof KubeException refused && refused.reason.contains("resumePolicy")
          ? new KatibException(
              "Cannot change the budget of "
                  + name()
                  + ": it has finished, and Katib restarts only an experiment that used up its"
                  + " trials and was created with resumePolicy(LONG_RUNNING) or FROM_VOLUME. Start"
                  + " a new one.",
              e)
          : e;
    }
    if (changed.hasPod() && changed.end() == null && observer.look(false).isRunning()) {
      new HostPod(kube, changed, study).ensure();
    }
  }

  private boolean writesToClaim() {
    return kube
        .list(
            Kind.POD,
            created.hasHost()
                ? HostObjects.selector(created)
                : Map.of(ExperimentView.LABEL, name()))
        .stream()
        .anyMatch(Pod::isRunning);
  }

  private boolean isLeft() {
    return Stream.<Kind<?>>of(ExperimentView.KIND, SuggestionView.KIND)
            .anyMatch(kind -> kube.get(kind, name()) != null)
        || (created.hasHost() && new HostPod(kube, created, observer.reader().first()).isLeft());
  }
}
