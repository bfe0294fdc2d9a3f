package io.katib4j.tune.internal.cluster.kube;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A Job's state. */
public final class Job extends KubeObject {
  Job(JsonNode json) {
    super(json);
  }

  /** Returns whether it has been told to run no pod. */
  public boolean isSuspended() {
    return json.at("/spec/suspend").asBoolean();
  }

  /** Returns the Kueue queue that decides when it runs, or nothing. */
  public String queue() {
    return label("kueue.x-k8s.io/queue-name");
  }

  public int parallelism() {
    return json.at("/spec/parallelism").asInt(1);
  }

  /**
   * Returns whether a pod has failed or been deleted, after which Kubernetes waits before the next.
   */
  public boolean hasLostPod() {
    return json.at("/status/failed").asInt() > 0;
  }

  /** Returns how many of its pods are yet to succeed. */
  public int unfinished() {
    return parallelism() - json.at("/status/succeeded").asInt();
  }

  public int ready() {
    return json.at("/status/ready").asInt();
  }

  /** Returns whether it has been given a time by which to end. */
  public boolean hasDeadline() {
    return json.at("/spec/activeDeadlineSeconds").isNumber();
  }

  /** Says so if it waits in a queue. */
  public @Nullable Finding queued(String subject) {
    return isSuspended() && !queue().isEmpty()
        ? Finding.note(
            subject
                + " waits in Kueue's queue "
                + queue()
                + ". See why with: kubectl describe workloads -n "
                + namespace())
        : null;
  }

  /** Says so if it is an experiment's own, and waits in a queue. No Job can opt out of one. */
  public @Nullable Finding queuedBehindTrials() {
    Finding queued = queued("The experiment's pod");
    return queued == null
        ? null
        : Finding.note(
            queued.text()
                + ". Its trials need it, and may hold the room that it waits for. Call stop() and"
                + " resume(), or have that queue's quota raised.");
  }

  public boolean hasEnded() {
    return Stream.of("Complete", "Failed", "SuccessCriteriaMet", "FailureTarget")
        .anyMatch(this::is);
  }
}
