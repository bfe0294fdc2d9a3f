package io.katib4j.tune.internal.cluster.kube;

import io.katib4j.KatibException;
import io.katib4j.KatibTimeoutException;
import io.katib4j.internal.Clock;
import io.katib4j.tune.internal.Notices;
import io.katib4j.tune.internal.run.Text;
import java.time.Duration;
import java.util.Comparator;

/** A bounded wait for a pod of ours, which says why it lasts. */
public final class Startup {
  private static final Duration QUIET = Duration.ofSeconds(5);
  private static final Duration REMINDER = Duration.ofSeconds(30);

  private final Kube kube;
  private final String action;
  private final String subject;
  private final Duration timeout;
  private final long startNanos;
  private long toldNanos;
  private String told = "";

  /**
   * Starts to count.
   *
   * @param action what fails without the pod, as in "reach the volume"
   * @param subject the pod, as the start of a sentence
   */
  public Startup(Kube kube, String action, String subject, Duration timeout) {
    this.kube = kube;
    this.action = action;
    this.subject = subject;
    this.timeout = timeout;
    this.startNanos = kube.clock().nanos();
  }

  /** Waits a moment for a pod that is not up yet, and throws if it never will be in time. */
  public void pause(Pod pod) {
    Finding finding = PodDiagnosis.waiting(kube, pod, subject);
    pause(
        finding != null
            ? finding
            : Finding.note(
                subject + " " + pod.name() + " is starting." + (isSlow() ? lastEvent(pod) : "")));
  }

  /** Does the same while there is no pod to look at. */
  public void pause(Finding state) {
    Clock clock = kube.clock();
    if (state.fatal() || clock.passed(startNanos, timeout)) {
      String message =
          "Cannot "
              + action
              + " after "
              + Text.duration(clock.since(startNanos))
              + ". "
              + state.text();
      throw state.fatal() ? new KatibException(message) : new KatibTimeoutException(message);
    }
    if (isSlow() && (!state.text().equals(told) || clock.passed(toldNanos, REMINDER))) {
      Notices.say(state.text());
      told = state.text();
      toldNanos = clock.nanos();
    }
    kube.pause(Duration.ofMillis(isSlow() ? 1000 : 200));
  }

  private boolean isSlow() {
    return kube.clock().passed(startNanos, QUIET);
  }

  private String lastEvent(Pod pod) {
    return kube.listWhere(Kind.EVENT, "involvedObject.name=" + pod.name()).stream()
        .max(Comparator.comparingLong(Event::lastMillis))
        .map(event -> " " + event.message())
        .orElse("");
  }
}
