package io.katib4j.tune.internal.cluster.kube;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.internal.Log;
import io.katib4j.internal.Threads;
import io.katib4j.tune.internal.Json;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;

/**
 * An owner for objects that must not outlive this client. It is a Job with no pods, whose deadline
 * is put off while the client lives. Then Kubernetes deletes it, and what it owns.
 */
public final class TemporaryOwner implements AutoCloseable {
  private static final Duration TERM = Duration.ofSeconds(60);
  private static final Duration RENEWAL = Duration.ofSeconds(10);

  private final Kube kube;
  private final @Nullable Job job;
  private final long takenNanos;
  private final CountDownLatch closed = new CountDownLatch(1);

  private TemporaryOwner(Kube kube, @Nullable Job job) {
    this.kube = kube;
    this.job = job;
    this.takenNanos = kube.clock().nanos();
  }

  /**
   * Takes a lease. Where Jobs are refused it owns nothing, and only a client that lives cleans up.
   *
   * @param template any pod that the namespace admits; none is started
   */
  public static TemporaryOwner take(Kube kube, JsonNode template) {
    ObjectNode job = Kind.JOB.blank();
    job.putObject("metadata").put("generateName", "katib4j-lease-");
    job.putObject("spec")
        .put("parallelism", 0)
        .put("completions", 1)
        .put("activeDeadlineSeconds", TERM.toSeconds())
        .put("ttlSecondsAfterFinished", 0)
        .set("template", template);
    try {
      TemporaryOwner lease = new TemporaryOwner(kube, kube.create(Kind.JOB, job));
      Threads.repeat("katib4j-lease", RENEWAL, lease.closed, lease::renew);
      return lease;
    } catch (KubeException e) {
      Log.info("If this client dies now, its pods are left behind. " + e.getMessage());
      return new TemporaryOwner(kube, null);
    }
  }

  /** Makes an object that is yet to be created end with this lease, and returns it. */
  public ObjectNode own(ObjectNode object) {
    if (job != null) {
      object.withObject("/metadata").set("ownerReferences", Kind.JOB.ownedBy(job));
    }
    return object;
  }

  @Override
  public void close() {
    closed.countDown();
    if (job != null) {
      kube.discard(Kind.JOB, job.name());
    }
  }

  void renew() {
    ObjectNode patch = Json.object();
    patch
        .putObject("spec")
        .put("activeDeadlineSeconds", kube.clock().since(takenNanos).plus(TERM).toSeconds());
    try {
      kube.patch(Kind.JOB, requireNonNull(job).name(), patch);
    } catch (KubeException e) {
      Log.info("Trying again soon. " + e.getMessage());
    }
  }
}
