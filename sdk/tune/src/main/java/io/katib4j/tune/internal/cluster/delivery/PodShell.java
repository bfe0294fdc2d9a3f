package io.katib4j.tune.internal.cluster.delivery;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.ExecWatch;
import io.katib4j.KatibException;
import io.katib4j.KatibTimeoutException;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.PodRejection;
import io.katib4j.tune.internal.run.Text;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;

/** Runs shell commands in a container of ours that has the volume. */
public record PodShell(Kube kube, String name, String container, Duration limit) {
  public PodShell(Kube kube, String name, String container) {
    this(kube, name, container, Duration.ofMinutes(30));
  }

  /** Runs a script of any length in the volume's root, and returns what it printed. */
  public String run(String action, String script) {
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
            .inContainer(container)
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
      Integer status = watch.exitCode().get(limit.toSeconds(), SECONDS);
      if (status != null && status == 0) {
        return;
      }
      problem =
          status == null
              ? "the connection was lost"
              : "exit code " + status + ", " + err.toString(UTF_8).strip();
    } catch (KubernetesClientException e) {
      throw kube.failure("exec in", Kind.POD, e);
    } catch (TimeoutException e) {
      throw new KatibTimeoutException(
          "Cannot "
              + action
              + " in the pod "
              + name
              + ": it did not finish in "
              + Text.duration(limit)
              + ". Check that the volume answers. What has arrived is kept for the next try.");
    } catch (IOException | ExecutionException e) {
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
            + PodTemplate.USER
            + "."
            + PodRejection.oldKernel(problem)
            + " What has arrived is kept for the next try.");
  }

  /** Writes a command's standard input. */
  interface Input {
    void writeTo(OutputStream in) throws IOException;
  }
}
