package io.katib4j.tune.internal.cluster.kube;

import static com.google.common.base.Strings.nullToEmpty;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.ExecConfig;
import io.fabric8.kubernetes.api.model.ExecEnvVar;
import io.katib4j.KatibException;
import io.katib4j.internal.Clock;
import io.katib4j.internal.Log;
import io.katib4j.internal.Names;
import io.katib4j.internal.Threads;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.cluster.kube.Credentials.Proof;
import io.katib4j.tune.internal.cluster.kube.Logins.Target;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.List;

/**
 * Runs a kubeconfig's {@code exec} program, which prints credentials. fabric8 would mix its
 * warnings into its answer, give it no {@code KUBERNETES_EXEC_INFO}, and go on if it fails.
 */
final class Plugin {
  /** Long enough for a login in a browser. */
  static final Duration LIMIT = Duration.ofMinutes(3);

  private static final Duration SLOW = Duration.ofSeconds(10);
  private static final int KEPT_BYTES = 1 << 20;
  private static final int QUOTED_CHARACTERS = 2_000;
  private static final String GROUP = "client.authentication.k8s.io/";

  private final Target target;
  private final ExecConfig exec;
  private final String command;
  private final String version;
  private final Clock clock;
  private final ByteArrayOutputStream out = new ByteArrayOutputStream();
  private final ByteArrayOutputStream err = new ByteArrayOutputStream();

  Plugin(Target target, Clock clock) {
    this.target = target;
    this.exec = target.user().getExec();
    this.command = nullToEmpty(exec.getCommand());
    this.version = nullToEmpty(exec.getApiVersion());
    this.clock = clock;
  }

  Proof run() {
    if (!List.of(GROUP + "v1", GROUP + "v1beta1").contains(version)) {
      throw failed(
          "has the apiVersion " + Names.quote(version),
          "Write the kubeconfig again with a current tool, for " + GROUP + "v1.");
    }
    Process process = start();
    try {
      Thread output = copy(process.getInputStream(), out, OutputStream.nullOutputStream());
      // It may be asking the user to open a page, so this cannot wait for its end.
      Thread errors = copy(process.getErrorStream(), err, System.err);
      process.getOutputStream().close();
      await(process);
      // A browser that it has started may hold the pipes open.
      output.join(2_000);
      errors.join(500);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw failed("was interrupted", "Try again.");
    } catch (IOException e) {
      throw failed("could not be run: " + e.getMessage(), "Try it with kubectl.");
    } finally {
      if (process.isAlive()) {
        List<ProcessHandle> children = process.descendants().toList();
        process.toHandle().destroyForcibly();
        children.forEach(ProcessHandle::destroyForcibly);
      }
    }
    if (process.exitValue() != 0) {
      throw failed(
          "ended with exit code " + process.exitValue(),
          "Log in again with its tool, until kubectl works.");
    }
    return answer();
  }

  private Process start() {
    if ("Always".equals(exec.getInteractiveMode())) {
      throw failed(
          "has interactiveMode: Always, and Katib4j gives it no terminal",
          "Set the mode to IfAvailable, and log in with kubectl first.");
    }
    boolean isPath = command.contains("/") || command.contains(File.separator);
    try {
      ProcessBuilder builder =
          new ProcessBuilder(isPath ? target.resolve(command).toString() : command);
      requireNonNullElse(exec.getArgs(), List.<String>of())
          .forEach(argument -> builder.command().add(nullToEmpty(argument)));
      for (ExecEnvVar each : requireNonNullElse(exec.getEnv(), List.<ExecEnvVar>of())) {
        builder.environment().put(nullToEmpty(each.getName()), nullToEmpty(each.getValue()));
      }
      builder.environment().put("KUBERNETES_EXEC_INFO", info().toString());
      return builder.start();
    } catch (IllegalArgumentException e) {
      throw failed("has a character in its command or env that the system forbids", "Remove it.");
    } catch (IOException e) {
      String hint = nullToEmpty(exec.getInstallHint());
      throw failed(
          "cannot be started: " + e.getMessage(),
          ("Install it, or give its full path as the command.\n" + hint).strip());
    }
  }

  private ObjectNode info() {
    ObjectNode info = Json.object().put("kind", "ExecCredential").put("apiVersion", version);
    ObjectNode spec = info.putObject("spec").put("interactive", false);
    if (Boolean.TRUE.equals(exec.getProvideClusterInfo())) {
      ObjectNode about = (ObjectNode) Json.tree(target.cluster());
      for (JsonNode each : about.path("extensions")) {
        if (each.path("name").asText().equals(GROUP + "exec")) {
          about.set("config", each.get("extension"));
        }
      }
      String authority = Tls.authority(target);
      if (!authority.isEmpty()) {
        about.put("certificate-authority-data", authority.getBytes(UTF_8));
      }
      spec.set("cluster", about.remove(List.of("extensions", "certificate-authority")));
    }
    return info;
  }

  private void await(Process process) throws InterruptedException {
    long start = clock.nanos();
    boolean told = false;
    while (!process.waitFor(50, MILLISECONDS)) {
      if (clock.passed(start, LIMIT)) {
        throw failed(
            "did not finish in " + LIMIT.toMinutes() + " minutes, and was ended",
            "If it waits for a login, run kubectl once in a terminal first.");
      }
      if (!told && clock.passed(start, SLOW)) {
        Log.alert("Waiting for the login plugin " + command + ". It may have opened a browser.");
        told = true;
      }
    }
  }

  /** Its output is never quoted, as it may hold a token. */
  private Proof answer() {
    String fix = "Update it, and try it with kubectl.";
    JsonNode answer;
    try {
      answer = Json.MAPPER.readTree(out.toByteArray());
    } catch (IOException e) {
      throw failed("printed something other than an ExecCredential in JSON", fix);
    }
    String token = answer.at("/status/token").asText("");
    String certificate = answer.at("/status/clientCertificateData").asText("");
    String key = answer.at("/status/clientKeyData").asText("");
    if (certificate.isEmpty() != key.isEmpty() || (token.isEmpty() && key.isEmpty())) {
      throw failed(
          "printed no ExecCredential with a token, or with a certificate and its key", fix);
    }
    String answered = answer.path("apiVersion").asText(version);
    if (!answered.equals(version)) {
      throw failed("answered in " + answered + " and not in " + version, fix);
    }
    String expiry = answer.at("/status/expirationTimestamp").asText("");
    try {
      return new Proof(
          token.isEmpty() ? "" : Credentials.bearer(target, token),
          certificate,
          key,
          expiry.isEmpty() ? Instant.MAX : OffsetDateTime.parse(expiry).toInstant());
    } catch (DateTimeParseException e) {
      throw failed("printed the expirationTimestamp " + Names.quote(expiry), fix);
    }
  }

  private KatibException failed(String problem, String fix) {
    String said = err.toString(UTF_8).strip();
    String quote = said.substring(Math.max(0, said.length() - QUOTED_CHARACTERS));
    return Logins.refused(
        "the plugin " + Names.quote(command) + " of " + target,
        problem + ". " + fix + (said.isEmpty() ? "" : " It said:\n" + quote));
  }

  private static Thread copy(InputStream from, ByteArrayOutputStream kept, OutputStream shown) {
    return Threads.daemon(
        "katib4j-plugin",
        () -> {
          byte[] buffer = new byte[8192];
          try (from) {
            for (int count = from.read(buffer); count >= 0; count = from.read(buffer)) {
              if (kept.size() < KEPT_BYTES) {
                kept.write(buffer, 0, count);
                shown.write(buffer, 0, count);
                shown.flush();
              }
            }
          } catch (IOException e) {
            // The process has gone, and what it wrote is judged.
          }
        });
  }
}
