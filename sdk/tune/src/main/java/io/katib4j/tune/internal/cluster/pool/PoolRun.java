package io.katib4j.tune.internal.cluster.pool;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Suppliers;
import io.katib4j.ExperimentNotFoundException;
import io.katib4j.KatibException;
import io.katib4j.internal.Log;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.internal.Advice;
import io.katib4j.tune.internal.Notices;
import io.katib4j.tune.internal.cluster.delivery.BundleTransfer;
import io.katib4j.tune.internal.cluster.delivery.DeliverySettings;
import io.katib4j.tune.internal.cluster.delivery.PodShell;
import io.katib4j.tune.internal.cluster.delivery.Usage;
import io.katib4j.tune.internal.cluster.katib.ObjectiveSecret;
import io.katib4j.tune.internal.cluster.kube.Finding;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.KubeException;
import io.katib4j.tune.internal.cluster.kube.RemoteRun;
import io.katib4j.tune.internal.cluster.kube.Startup;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Outputs;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Study;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An experiment in a pool. It runs for as long as it has a driver. */
final class PoolRun extends RemoteRun {

  /** Records beyond this stay out of the ConfigMap, which every list fetches. */
  private static final int PACKED_CHARS = 300_000;

  private final Duration startTimeout;
  private final BundleTransfer transfer;
  private final PoolView created;
  private final PoolDiagnosis diagnosis;
  private final Supplier<Study> opened;
  private final StoreCopy copy;

  /** How it has ended or was stopped. A new driver changes the ConfigMap's version. */
  private @Nullable Snapshot rested;

  private String restedAt = "";
  private volatile boolean deleted;

  PoolRun(Kube kube, DeliverySettings settings, PoolView view) {
    super(kube, view.experiment(), view.key());
    this.startTimeout = settings.startTimeout();
    this.transfer = new BundleTransfer(kube, settings);
    this.created = view;
    this.diagnosis = new PoolDiagnosis(kube);
    this.opened =
        Suppliers.memoize(() -> ObjectiveSecret.opened(kube, name(), view.key(), view.study()));
    this.copy = new StoreCopy(transfer, view);
  }

  /** Starts a new one, or else removes it. */
  void begin() {
    try {
      drive(Study::budget);
    } catch (KatibException e) {
      kube.discard(PoolView.KIND, created.name());
      throw e;
    }
  }

  @Override
  public Snapshot snapshot() {
    return look(false);
  }

  @Override
  protected Snapshot tend() {
    return look(true);
  }

  @Override
  protected Study knownStudy() {
    return created.study();
  }

  /** A wait says what holds the pool up, and does not wait for a helper while there is a driver. */
  private synchronized Snapshot look(boolean waiting) {
    PoolView view = view();
    if (rested != null && view.version().equals(restedAt)) {
      return rested;
    }
    if (!view.records().isEmpty()) {
      return rest(view, copy.unpack(view.records()));
    }
    PoolPods pods = new PoolPods(kube, view);
    PoolPods.Driver driver = pods.driver();
    if (!driver.exists()) {
      return rest(view, copy.update(null, false));
    }
    String unread = "";
    try {
      // Until the new driver has opened the store, that may tell of the last one's end.
      Snapshot stored = driver.shell() == null ? null : copy.update(driver.shell(), true);
      if (stored != null && stored.state() != ExperimentState.RUNNING) {
        return rest(view, stored);
      }
    } catch (KatibException e) {
      if (e instanceof KubeException refused && refused.code == 403) {
        throw e;
      }
      // Its pod may just have ended.
      unread = String.valueOf(e.getMessage());
    }
    if (!waiting && (driver.shell() == null || !unread.isEmpty())) {
      copy.update(null, true);
    }
    Snapshot now = running(study(view), List.of());
    return waiting ? running(now.study(), diagnosis.examine(pods, driver, now, unread)) : now;
  }

  /** Keeps the last records in the ConfigMap too, so that the next client needs no pod for them. */
  private Snapshot rest(PoolView view, @Nullable Snapshot stored) {
    if (stored == null) {
      String message = "Its claim has none of its files: it never started, or they were removed.";
      return new Snapshot(study(view), ExperimentState.INTERRUPTED, message, List.of());
    }
    rested = new Snapshot(study(view), stored.state(), stored.message(), stored.trials());
    restedAt = view.version();
    String packed = view.records().isEmpty() ? copy.pack() : "";
    try {
      if (!packed.isEmpty() && packed.length() <= PACKED_CHARS) {
        ObjectNode patch = view.patch();
        patch.putObject("binaryData").put("records", packed);
        restedAt = kube.patch(PoolView.KIND, view.name(), patch).version();
      }
    } catch (KubeException e) {
      Log.info("The next client reads the claim. " + e.getMessage());
    }
    return rested;
  }

  private Study study(PoolView view) {
    return opened.get().withBudget(view.study().budget());
  }

  private Snapshot running(Study study, List<Finding> findings) {
    String way =
        " Its pods stay until it is stopped, or deleted with " + Advice.DELETE.of(name()) + ".";
    String start = "The experiment " + name() + " cannot go on. ";
    return running(study, copy.trials(), findings, cause -> start + cause + way)
        .withSpent(copy.spentMillis());
  }

  @Override
  public void setBudget(Function<Study, Budget> change) {
    drive(change);
  }

  @Override
  public void resume() {
    ExperimentState state = snapshot().state();
    PoolPods pods = new PoolPods(kube, view());
    if (state == ExperimentState.INTERRUPTED
        || (state == ExperimentState.RUNNING && pods.workers() == null)) {
      drive(Study::budget);
    }
  }

  /** Gives it a new driver, and once that has its place in the quota and on a node, workers. */
  private void drive(Function<Study, Budget> change) {
    Startup startup = new Startup(kube, "start " + name(), "", startTimeout);
    while (!new PoolPods(kube, view()).replaceDriver(change)) {
      startup.pause(Finding.note("Another client keeps changing " + name() + "."));
    }
    PoolPods pods = new PoolPods(kube, view());
    PoolPods.Driver driver = pods.driver();
    for (; driver.job() != null && driver.shell() == null; driver = pods.driver()) {
      List<Finding> findings =
          diagnosis.examine(pods, driver, running(created.study(), List.of()), "");
      startup.pause(
          findings.isEmpty() ? Finding.note("The driver's pod is starting.") : findings.get(0));
    }
    Snapshot now = look(true);
    if (driver.job() != null
        && !driver.job().hasDeadline()
        && now.state() == ExperimentState.RUNNING) {
      pods.staff(driver.job(), PoolDiagnosis.workersFor(now));
    }
  }

  @Override
  public void stop() {
    new PoolPods(kube, view()).halt();
  }

  @Override
  public void delete() {
    PoolView view = view();
    new PoolPods(kube, view).remove();
    deleted = true;
    close();
    transfer.free(view.onClaim(), view.key(), view.annotation(Usage.BUNDLE), () -> Usage.of(kube));
  }

  boolean isDeleted() {
    return deleted;
  }

  void close() {
    copy.close();
  }

  @Override
  public Map<String, List<MetricPoint>> points(TrialRecord trial, String metric) {
    return !deleted && copy.hasAllPoints(trial)
        ? copy.points(trial, metric, null)
        : onClaim(shell -> copy.points(trial, metric, shell));
  }

  @Override
  public String log(TrialRecord trial, int rank) {
    return onClaim(shell -> copy.log(trial, rank, 1, shell));
  }

  @Override
  public void followLog(TrialRecord trial, Consumer<String> lines) throws InterruptedException {
    long told = 0;
    Set<String> notes = new HashSet<>();
    for (Duration wait = Duration.ZERO; ; wait = REFRESH) {
      Snapshot now = poll(wait);
      boolean goesOn = !now.isOver(trial);
      long from = told + 1;
      String text = onClaim(shell -> copy.log(trial, 0, from, shell));
      text = goesOn ? text.substring(0, text.lastIndexOf('\n') + 1) : text;
      text.lines().forEach(lines);
      told += text.chars().filter(each -> each == '\n').count();
      if (!goesOn) {
        return;
      }
      now.tell(notes, Notices::say);
    }
  }

  @Override
  protected Outputs.Source outputOf(TrialRecord trial) {
    return transfer.output(view().onClaim(), created.key(), StoreCopy.file(trial, "output"));
  }

  @Override
  public List<String> events() {
    return Stream.concat(super.events().stream(), new PoolPods(kube, created).events())
        .sorted()
        .toList();
  }

  /** Returns the ConfigMap as it is now. */
  private PoolView view() {
    PoolView view = PoolView.find(kube, name());
    if (view == null || !view.key().equals(created.key())) {
      throw new ExperimentNotFoundException("The experiment " + name() + " has been deleted.");
    }
    return view.checked();
  }

  /** Reads through the driver's pod, or through a helper if that is gone or goes meanwhile. */
  private <T> T onClaim(Function<@Nullable PodShell, T> reading) {
    PodShell shell = new PoolPods(kube, view()).driver().shell();
    try {
      return reading.apply(shell);
    } catch (KatibException e) {
      if (shell == null) {
        throw e;
      }
      return reading.apply(null);
    }
  }
}
