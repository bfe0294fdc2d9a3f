package io.katib4j.tune.internal.cluster.delivery;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.Pod;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** A helper that only reads. It stays for a moment, so that a loop over trials needs one pod. */
public final class ReaderPod {
  private static final int IDLE_SECONDS = 3;

  /** The one that each client has, while no call uses it. */
  private static final Map<Kube, ReaderPod> IDLE = new ConcurrentHashMap<>();

  private final ObjectNode description;
  private final HelperPod helper;

  private ReaderPod(ObjectNode description, HelperPod helper) {
    this.description = description;
    this.helper = helper;
  }

  static <T, E extends Exception> T with(
      Kube kube, PodTemplate template, Duration timeout, Reading<T, E> reading) throws E {
    ObjectNode description = HelperPod.describe(template);
    description.withObject("/metadata/labels").put(HelperPod.LABEL, "reader");
    HelperPod helper = take(kube, description, timeout);
    ReaderPod surplus = new ReaderPod(description, helper);
    try {
      T result = reading.through(helper.shell());
      ReaderPod kept = surplus;
      surplus = IDLE.put(kube, kept);
      CompletableFuture.delayedExecutor(IDLE_SECONDS, SECONDS)
          .execute(
              () -> {
                if (IDLE.remove(kube, kept)) {
                  helper.close();
                }
              });
      return result;
    } finally {
      if (surplus != null) {
        surplus.helper.close();
      }
    }
  }

  /** Removes a client's idle one now. */
  public static void release(Kube kube) {
    Optional.ofNullable(IDLE.remove(kube)).ifPresent(idle -> idle.helper.close());
  }

  private static HelperPod take(Kube kube, ObjectNode description, Duration timeout) {
    ReaderPod idle = IDLE.remove(kube);
    if (idle != null) {
      if (idle.description.equals(description)
          && Optional.ofNullable(kube.get(Kind.POD, idle.helper.name()))
              .filter(Pod::isLive)
              .isPresent()) {
        return idle.helper;
      }
      idle.helper.close();
    }
    return HelperPod.start(kube, description.deepCopy(), timeout);
  }

  interface Reading<T, E extends Exception> {
    T through(PodShell shell) throws E;
  }
}
