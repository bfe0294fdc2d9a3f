package io.katib4j.tune.internal.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.ExecWatch;
import io.katib4j.KatibException;
import io.katib4j.internal.Log;
import io.katib4j.tune.internal.Notices;
import io.katib4j.tune.internal.display.Text;
import io.katib4j.tune.internal.spec.Limits;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Comparator;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;

/** A short-lived pod that mounts the volume and runs shell scripts on it. */
final class HelperPod implements AutoCloseable {
  private static final long QUIET_NANOS = SECONDS.toNanos(5);
  private static final long REMINDER_NANOS = SECONDS.toNanos(30);
  private static final Duration SCRIPT_LIMIT = Duration.ofMinutes(30);

  private final Kube kube;
  private final String name;
  private final Thread hook = new Thread(this::remove, "katib4j-remove-helper");

  private HelperPod(Kube kube, String name) {
    this.kube = kube;
    this.name = name;
    Runtime.getRuntime().addShutdownHook(hook);
  }

  /** Starts a pod that is placed like {@code template}, and says why while it does not start. */
  static HelperPod start(Kube kube, JsonNode template, Duration timeout) {
    String claim = template.at("/spec/volumes/0/persistentVolumeClaim/claimName").asText();
    JsonNode pod = PodTemplates.helper(template, !Claims.isBound(kube, claim));
    HelperPod helper = new HelperPod(kube, Kube.nameOf(kube.create(Kube.Kind.PODS, pod, false)));
    try {
      helper.awaitRunning(timeout);
      return helper;
    } catch (RuntimeException e) {
      helper.close();
      throw e;
    }
  }

  String name() {
    return name;
  }

  /** Runs a script of any length in the volume's root, and returns what it printed. */
  String run(String action, String script) {
    byte[] bytes = script.getBytes(UTF_8);
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    exec(action, "head -c " + bytes.length + " | sh -e", in -> in.write(bytes), out);
    return out.toString(UTF_8);
  }

  /**
   * Runs a command line. The exec protocol cannot close standard input alone, so the command must
   * read a known number of bytes.
   */
  void exec(String action, String command, Input input, OutputStream out) {
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    String problem;
    try (ExecWatch watch =
        kube.pod(name)
            .inContainer(PodOptions.CONTAINER)
            .redirectingInput()
            .writingOutput(out)
            .writingError(err)
            .exec("sh", "-ec", "cd " + Placement.ROOT + "; " + command)) {
      try {
        input.writeTo(watch.getInput());
        watch.getInput().flush();
      } catch (IOException | KubernetesClientException e) {
        // A command that failed early has more to say than the broken stream.
        if (!watch.exitCode().isDone()) {
          throw e;
        }
      }
      Integer status = watch.exitCode().get(SCRIPT_LIMIT.toSeconds(), SECONDS);
      if (status != null && status == 0) {
        return;
      }
      problem =
          status == null
              ? "the connection was lost"
              : "exit code " + status + ", " + err.toString(UTF_8).strip();
    } catch (KubernetesClientException e) {
      throw kube.failure("exec in", Kube.Kind.PODS, e);
    } catch (IOException | ExecutionException | TimeoutException e) {
      problem = String.valueOf(requireNonNullElse(e.getCause(), e));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      problem = "interrupted";
    }
    throw new KatibException(
        "Cannot "
            + action
            + " in the pod "
            + name
            + ": "
            + problem
            + ". The base image needs sh, tar and coreutils, and the volume must"
            + " have room (clean() frees some) and be writable by user "
            + PodTemplates.USER
            + ". What has arrived is kept for the next try.");
  }

  @Override
  public void close() {
    try {
      Runtime.getRuntime().removeShutdownHook(hook);
    } catch (IllegalStateException e) {
      return;
    }
    remove();
  }

  private void remove() {
    boolean interrupted = Thread.interrupted();
    try {
      kube.delete(Kube.Kind.PODS, name);
    } catch (KubeException e) {
      Log.warn(e.getMessage() + " The pod " + name + " ends by itself within six hours.");
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private void awaitRunning(Duration timeout) {
    long start = System.nanoTime();
    long toldNanos = start;
    String told = "";
    while (true) {
      JsonNode pod = kube.get(Kube.Kind.PODS, name);
      String phase = pod.at("/status/phase").asText();
      if (phase.equals("Running")) {
        return;
      }
      if (!phase.equals("Pending")) {
        throw new KatibException(
            "Cannot reach the volume: its helper pod ended at once. "
                + PodDiagnosis.failure(kube, pod, PodOptions.CONTAINER, new Limits(0, null, null))
                + " The base image needs sleep, sh, tar and coreutils.");
      }
      long waited = System.nanoTime() - start;
      Finding finding = PodDiagnosis.waiting(kube, pod, "The volume's helper pod");
      String state =
          finding != null
              ? finding.text()
              : "The volume's helper pod "
                  + name
                  + " is starting."
                  + (waited > QUIET_NANOS ? lastEvent() : "");
      if ((finding != null && finding.fatal()) || waited > timeout.toNanos()) {
        throw new KatibException(
            "Cannot reach the volume after "
                + Text.duration(Duration.ofNanos(waited))
                + ". "
                + state);
      }
      if (waited > QUIET_NANOS
          && (!state.equals(told) || System.nanoTime() - toldNanos > REMINDER_NANOS)) {
        Notices.say(state);
        told = state;
        toldNanos = System.nanoTime();
      }
      LockSupport.parkNanos(MILLISECONDS.toNanos(waited > QUIET_NANOS ? 1000 : 200));
    }
  }

  private String lastEvent() {
    return kube.list(Kube.Kind.EVENTS, "fieldSelector=involvedObject.name%3D" + name).stream()
        .max(Comparator.comparing(Diagnosis::timeOf))
        .map(event -> " " + event.path("message").asText())
        .orElse("");
  }

  /** Writes a command's standard input. */
  interface Input {
    void writeTo(OutputStream in) throws IOException;
  }
}
