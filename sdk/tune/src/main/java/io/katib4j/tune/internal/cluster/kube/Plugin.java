package io.katib4j.tune.internal.cluster.kube;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Splitter;
import io.katib4j.KatibException;
import io.katib4j.internal.Clock;
import io.katib4j.internal.Log;
import io.katib4j.internal.Names;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.cluster.kube.Credentials.Proof;
import io.katib4j.tune.internal.cluster.kube.Kubeconfig.Entry;
import java.io.ByteArrayOutputStream;
import java.io.Console;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.yaml.snakeyaml.error.YAMLException;

/** Runs a kubeconfig's {@code exec} program, which prints credentials. */
final class Plugin {
  /** Long enough for a login in a browser. */
  static final Duration LIMIT = Duration.ofMinutes(3);

  private static final Duration SLOW = Duration.ofSeconds(10);
  private static final int KEPT_BYTES = 1 << 20;
  private static final int QUOTED_CHARACTERS = 2_000;
  private static final String GROUP = "client.authentication.k8s.io/";

  private final Entry user;
  private final Entry cluster;
  private final JsonNode exec;
  private final String command;
  private final String version;
  private final Map<String, String> env;
  private final Clock clock;
  private final ByteArrayOutputStream out = new ByteArrayOutputStream();
  private final ByteArrayOutputStream err = new ByteArrayOutputStream();

  Plugin(Entry user, Entry cluster, Map<String, String> env, Clock clock) {
    this.user = user;
    this.cluster = cluster;
    this.exec = user.fields().path("exec");
    this.command = exec.path("command").asText("");
    this.version = exec.path("apiVersion").asText("");
    this.env = env;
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
    String mode = exec.path("interactiveMode").asText("");
    boolean interactive = !mode.equals("Never") && hasTerminal();
    if (mode.equals("Always") && !interactive) {
      throw failed(
          "has interactiveMode: Always, and this program has no terminal",
          "Run it in one, or set the mode to IfAvailable.");
    }
    List<String> words = new ArrayList<>(List.of(program()));
    exec.path("args").forEach(argument -> words.add(argument.asText("")));
    ProcessBuilder builder = new ProcessBuilder(words);
    if (interactive) {
      builder.redirectInput(ProcessBuilder.Redirect.INHERIT);
    }
    try {
      exec.path("env")
          .forEach(
              each ->
                  builder
                      .environment()
                      .put(each.path("name").asText(""), each.path("value").asText("")));
      builder.environment().put("KUBERNETES_EXEC_INFO", info(interactive).toString());
      return builder.start();
    } catch (IOException | IllegalArgumentException e) {
      throw failed("cannot be started: " + e.getMessage(), installHint());
    }
  }

  /** A path starts at the kubeconfig's folder, and a bare name is looked up as a shell would. */
  private String program() {
    if (command.contains("/") || command.contains(File.separator)) {
      return user.path(command).toString();
    }
    for (String folder :
        Splitter.on(File.pathSeparator)
            .omitEmptyStrings()
            .split(env.getOrDefault("PATH", env.getOrDefault("Path", "")))) {
      for (String ending : Splitter.on(';').split(env.getOrDefault("PATHEXT", "") + ";")) {
        File file = new File(folder, command + ending);
        if (file.isFile() && file.canExecute()) {
          return file.getPath();
        }
      }
    }
    throw failed("is not on this program's PATH", installHint());
  }

  private String installHint() {
    String hint = exec.path("installHint").asText("").strip();
    return "Install it, or give its full path as the command."
        + (hint.isEmpty() ? "" : "\n" + hint);
  }

  private ObjectNode info(boolean interactive) {
    ObjectNode info = Json.object().put("kind", "ExecCredential").put("apiVersion", version);
    ObjectNode spec = info.putObject("spec").put("interactive", interactive);
    if (exec.path("provideClusterInfo").asBoolean()) {
      ObjectNode about = spec.putObject("cluster");
      for (String field :
          List.of(
              "server",
              "tls-server-name",
              "insecure-skip-tls-verify",
              "proxy-url",
              "disable-compression")) {
        if (cluster.has(field)) {
          about.set(field, cluster.fields().get(field));
        }
      }
      String authority = cluster.pem("certificate-authority");
      if (!authority.isEmpty()) {
        about.put(
            "certificate-authority-data",
            Base64.getEncoder().encodeToString(authority.getBytes(UTF_8)));
      }
      for (JsonNode each : cluster.fields().path("extensions")) {
        if (each.path("name").asText().equals(GROUP + "exec")) {
          about.set("config", each.get("extension"));
        }
      }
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
        Log.alert(
            "Waiting for the login plugin "
                + Names.quote(command)
                + ". It may have opened a browser.");
        told = true;
      }
    }
  }

  /** Its output is never quoted, as it may hold a token. */
  private Proof answer() {
    String fix = "Update it, and try it with kubectl.";
    JsonNode answer;
    try {
      answer = Kubeconfig.tree(out.toString(UTF_8));
    } catch (YAMLException | IllegalArgumentException e) {
      throw failed("printed something other than an ExecCredential", fix);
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
          token.isEmpty() ? "" : Credentials.bearer(user, token),
          certificate,
          key,
          expiry.isEmpty() ? Instant.MAX : OffsetDateTime.parse(expiry).toInstant());
    } catch (DateTimeParseException e) {
      throw failed("printed the expirationTimestamp " + Names.quote(expiry), fix);
    }
  }

  private KatibException failed(String problem, String fix) {
    String said = err.toString(UTF_8).strip();
    return Logins.refused(
        "the plugin "
            + Names.quote(command)
            + " of "
            + user
            + " "
            + problem
            + ". "
            + fix
            + (said.isEmpty()
                ? ""
                : " It said:\n" + said.substring(Math.max(0, said.length() - QUOTED_CHARACTERS))));
  }

  private static Thread copy(InputStream from, ByteArrayOutputStream kept, OutputStream shown) {
    return Session.daemon(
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

  /** Java 22 to 24 have a console even where there is no terminal. */
  @SuppressWarnings("SystemConsoleNull")
  private static boolean hasTerminal() {
    Console console = System.console();
    try {
      return console != null && (boolean) Console.class.getMethod("isTerminal").invoke(console);
    } catch (ReflectiveOperationException e) {
      return true;
    }
  }
}
