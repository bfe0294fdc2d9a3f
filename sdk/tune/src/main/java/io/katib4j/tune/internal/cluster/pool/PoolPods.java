package io.katib4j.tune.internal.cluster.pool;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.KatibException;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.cluster.delivery.PodOptions;
import io.katib4j.tune.internal.cluster.delivery.PodShell;
import io.katib4j.tune.internal.cluster.delivery.Usage;
import io.katib4j.tune.internal.cluster.katib.Creation;
import io.katib4j.tune.internal.cluster.katib.ObjectiveSecret;
import io.katib4j.tune.internal.cluster.kube.Event;
import io.katib4j.tune.internal.cluster.kube.Finding;
import io.katib4j.tune.internal.cluster.kube.Job;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.KubeException;
import io.katib4j.tune.internal.cluster.kube.Pod;
import io.katib4j.tune.internal.cluster.kube.Startup;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Study;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A pool's two Jobs. The driver's owns the workers', and is deleted when it ends, so Kubernetes
 * removes every pod with no client. A client steers by replacing the driver, which adopts the
 * trials that run.
 */
record PoolPods(Kube kube, PoolView view) {
  /** A worker's 45 s of grace, and time for its node to say that it has ended. */
  private static final Duration ENDING = Duration.ofSeconds(75);

  private static final Duration READING = Duration.ofMinutes(2);

  /** Makes what workers reach the driver by, and returns false if its names are another's. */
  boolean connect() {
    return Creation.once(kube, Kind.SECRET, view.secret()) != null
        && Creation.once(kube, Kind.SERVICE, view.service()) != null;
  }

  /** Starts a driver in place of any other. Returns false if another client has got in between. */
  boolean replaceDriver(Function<Study, Budget> budget) {
    String spec = PoolView.spec(view.study().withBudget(budget.apply(view.study())));
    String loss = ObjectiveSecret.loss(kube, view.experiment(), view.key());
    if (loss != null) {
      throw new KatibException(loss);
    }
    if (!connect()) {
      throw new KatibException(
          "Cannot start %s: a Secret or Service called %s is not its own. Delete that."
              .formatted(view.experiment(), view.name()));
    }
    List<Job> old = kube.list(Kind.JOB, drivers());
    Job job = kube.create(Kind.JOB, view.driverJob(spec));
    ObjectNode change = view.patch();
    change.putObject("data").put("spec", spec).put("job", job.name());
    change.putNull("binaryData");
    try {
      kube.patch(PoolView.KIND, view.name(), change);
    } catch (KubeException e) {
      kube.discard(Kind.JOB, job.name());
      if (e.code != 409) {
        throw e;
      }
      return false;
    }
    ObjectNode owner = Json.object();
    owner.putObject("metadata").set("ownerReferences", Kind.JOB.ownedBy(job));
    patchIfThere(view.workersName(), owner);
    old.forEach(each -> kube.delete(Kind.JOB, each.name()));
    return true;
  }

  /** Sees to it that there are so many workers. The driver sends away those that are too many. */
  void staff(Job driver, int count) {
    Job workers = workers();
    if (workers == null || workers.hasEnded()) {
      if (workers != null) {
        dismissWorkers();
      }
      Creation.once(kube, Kind.JOB, view.workersJob(count, driver));
    } else if (workers.unfinished() < count) {
      int size = workers.parallelism() + count - workers.unfinished();
      ObjectNode resize = Json.object();
      resize.putObject("spec").put("parallelism", size).put("completions", size);
      patchIfThere(workers.name(), resize);
    }
  }

  void dismissWorkers() {
    kube.delete(Kind.JOB, view.workersName());
  }

  /** Ends the workers, and once they have sent what they have, the driver. */
  void halt() {
    List<Job> drivers = kube.list(Kind.JOB, drivers());
    for (Job each : drivers) {
      // So that it ends even if this client does first. It also tells others to make no workers.
      long age = Math.max(0, kube.clock().millis() - each.createdMillis()) / 1000;
      ObjectNode deadline = Json.object();
      deadline.putObject("spec").put("activeDeadlineSeconds", age + 2 * ENDING.toSeconds());
      patchIfThere(each.name(), deadline);
    }
    if (workers() != null) {
      dismissWorkers();
    }
    awaitEnd(Map.of(PoolView.WORKER_LABEL, view.key()));
    drivers.forEach(each -> kube.delete(Kind.JOB, each.name()));
    awaitEnd(drivers());
  }

  /** Deletes all its objects. Kubernetes would be slower, and until then the name is taken. */
  void remove() {
    halt();
    kube.delete(Kind.SECRET, ObjectiveSecret.name(view.experiment()));
    kube.delete(Kind.SECRET, view.name());
    kube.delete(Kind.SERVICE, view.name());
    kube.delete(PoolView.KIND, view.name());
  }

  /** Returns what has happened to its Jobs and pods, also those that are gone. */
  Stream<String> events() {
    String ours = Pattern.quote(view.name()) + "-(workers|\\w{5})(-\\d+)?(-\\w{5})?";
    return kube.list(Kind.EVENT, Map.of()).stream()
        .filter(each -> each.lastMillis() >= view.createdMillis() && each.subject().matches(ours))
        .map(Event::toString);
  }

  Driver driver() {
    List<Job> jobs = kube.list(Kind.JOB, drivers());
    List<Pod> pods = kube.list(Kind.POD, drivers());
    Job job = jobs.stream().filter(each -> each.name().equals(view.job())).findAny().orElse(null);
    List<Pod> own =
        pods.stream()
            .filter(pod -> job != null && pod.isLive() && pod.ownerUid().equals(job.uid()))
            .toList();
    return new Driver(
        jobs.stream().anyMatch(each -> !each.hasEnded()) || pods.stream().anyMatch(this::mayRun),
        job == null || job.hasEnded() ? null : job,
        own,
        own.stream()
            .filter(pod -> pod.is("Ready"))
            .map(pod -> new PodShell(kube, pod.name(), PodOptions.CONTAINER, READING))
            .findAny()
            .orElse(null));
  }

  /** Returns the workers' Job. A deleted namesake's may be on its way out. */
  @Nullable Job workers() {
    Job job = kube.get(Kind.JOB, view.workersName());
    return job != null && job.label(Usage.KEY).equals(view.key()) ? job : null;
  }

  List<Pod> podsOf(Job workers) {
    return kube.list(Kind.POD, Map.of(PoolView.WORKER_LABEL, view.key())).stream()
        .filter(pod -> pod.isLive() && pod.ownerUid().equals(workers.uid()))
        .toList();
  }

  private Map<String, String> drivers() {
    return Map.of(Pod.HOST_LABEL, view.key());
  }

  /** A pod on a silent node stays until that comes back, and can do no harm. */
  private boolean mayRun(Pod pod) {
    return (pod.isRunning() || pod.isPending()) && !pod.isOverdue(kube.clock().millis());
  }

  private void awaitEnd(Map<String, String> labels) {
    Startup wait = new Startup(kube, "stop " + view.experiment(), "", ENDING);
    while (kube.list(Kind.POD, labels).stream().anyMatch(this::mayRun)) {
      wait.pause(
          Finding.note(
              "Its pods are ending, which takes up to 45 s. See them with: kubectl get pods -n %s -l %s=%s"
                  .formatted(kube.namespace(), Usage.POOL, view.experiment())));
    }
  }

  private void patchIfThere(String job, JsonNode patch) {
    KubeException.unless(404, () -> kube.patch(Kind.JOB, job, patch));
  }

  /**
   * How the driver stands.
   *
   * @param exists whether any driver may yet write to the store
   * @param job the latest one's, unless that has ended
   * @param pods that Job's, which run or will
   * @param shell in its pod, once that has opened the store
   */
  record Driver(boolean exists, @Nullable Job job, List<Pod> pods, @Nullable PodShell shell) {}
}
