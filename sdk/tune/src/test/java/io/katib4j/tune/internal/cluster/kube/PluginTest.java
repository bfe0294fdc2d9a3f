package io.katib4j.tune.internal.cluster.kube;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.PodResource;
import io.katib4j.internal.Threads;
import io.katib4j.tune.internal.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PluginTest extends Gate {
  private static final String VERSION = "client.authentication.k8s.io/v1";

  /** Returns a user whose plugin runs {@code script} in the folder, and then prints the answer. */
  private String plugin(String script, String fields) throws IOException {
    Path file =
        write(
            "my bin/plugin",
            "#!/bin/sh\ncd '" + folder + "'\necho >>runs\n" + script + "\ncat answer\n");
    assertThat(file.toFile().setExecutable(true)).isTrue();
    return "exec: {apiVersion: "
        + VERSION
        + ", command: my bin/plugin, interactiveMode: Never, "
        + fields
        + "}";
  }

  private void answer(JsonNode status) throws IOException {
    write(
        "answer",
        Json.object()
            .put("apiVersion", VERSION)
            .put("kind", "ExecCredential")
            .set("status", status)
            .toString());
  }

  private void answer(String token) throws IOException {
    answer(
        Json.object()
            .put("token", token)
            .put(
                "expirationTimestamp",
                Instant.ofEpochMilli(clock.millis()).plusSeconds(600).toString()));
  }

  private int runs() throws IOException {
    return Files.readAllLines(folder.resolve("runs")).size();
  }

  @Test
  void itGetsItsArgumentsAndTheClusterAndMayWarn() throws IOException {
    answer("t");
    String user =
        plugin(
            "echo a warning >&2; printf '%s\\n' \"$@\" \"$A\" \"$KUBERNETES_EXEC_INFO\" >seen",
            "args: ['a  b', '', '$HOME; \"'], env: [{name: A, value: x y}], provideClusterInfo:"
                + " true");
    assertThat(
            who(
                connect(
                    "USUAL, extensions: [{name: client.authentication.k8s.io/exec, extension: {n:"
                        + " 1}}]",
                    user)))
        .isEqualTo("Bearer t");
    List<String> seen = Files.readAllLines(folder.resolve("seen"));
    assertThat(seen).startsWith("a  b", "", "$HOME; \"", "x y");
    assertThat(Json.MAPPER.readTree(seen.get(4)))
        .isEqualTo(
            FakeApi.yaml(
                "{kind: ExecCredential, apiVersion: %s, spec: {interactive: false, cluster: {server: '%s', config: {n: 1}, certificate-authority-data: '%s'}}}"
                    .formatted(
                        VERSION,
                        url,
                        Base64.getEncoder().encodeToString(pem("ec").getBytes(UTF_8)))));
  }

  @Test
  void aBareNameIsFoundOnThePath() throws IOException {
    answer("t");
    String user = plugin("", "args: ['SCRIPT']").replace("my bin/plugin", "sh");
    assertThat(who(connect(user.replace("SCRIPT", folder + "/my bin/plugin"))))
        .isEqualTo("Bearer t");
  }

  @Test
  void itRunsAgainOnlyAtExpiryOrAfterARejection() throws IOException {
    answer("one");
    Kube kube = connect(plugin("", ""));
    answer("two");
    clock.advance(Duration.ofSeconds(599));
    assertThat(who(kube)).isEqualTo("Bearer one");
    answer("two");
    clock.advance(Duration.ofSeconds(1));
    assertThat(who(kube)).isEqualTo("Bearer two");
    answer("three");
    rejected.add("Bearer two");
    assertThat(who(kube)).isEqualTo("Bearer three");
    rejected.add("Bearer three");
    assertThatThrownBy(() -> who(kube)).hasMessageContaining("Log in again");
    assertThat(runs()).isEqualTo(3);
  }

  @Test
  void aNewCertificateReplacesTheOldOnesConnections() throws IOException {
    answerWithCertificate("ec");
    Kube kube = connect(plugin("", ""));
    assertThat(who(kube)).isEqualTo("CN=ec");
    answerWithCertificate("rsa");
    rejected.add("CN=ec");
    assertThat(who(kube)).isEqualTo("CN=rsa");

    PodResource pod = kube.pod("p");
    rejected.clear();
    answerWithCertificate("ec");
    clock.advance(Duration.ofMinutes(10));
    assertThat(pod.get().getMetadata().getAnnotations()).containsEntry("who", "CN=ec");
  }

  private void answerWithCertificate(String name) throws IOException {
    answer(
        Json.object()
            .put("clientCertificateData", pem(name))
            .put("clientKeyData", pem(name))
            .put(
                "expirationTimestamp",
                Instant.ofEpochMilli(clock.millis()).plusSeconds(600).toString()));
  }

  @Test
  void aLaterFailureIsToldInItsOwnWordsAndHeals() throws IOException {
    answer("one");
    Kube kube = connect(plugin("if [ -e broken ]; then echo Run sso login >&2; exit 1; fi", ""));
    Path broken = write("broken", "");
    rejected.add("Bearer one");
    KubernetesClientException theirs =
        catchThrowableOfType(KubernetesClientException.class, () -> kube.pod("p").get());
    assertThat(kube.failure("get", Kind.POD, theirs)).hasMessageContaining("Run sso login");
    assertThatThrownBy(() -> kube.followLog("p", "c", line -> {}))
        .hasMessageContaining("Run sso login");
    assertThatThrownBy(() -> who(kube))
        .hasMessageContaining("Run sso login")
        .matches(e -> ((KubeException) e).mayHeal());
    assertThat(runs()).isEqualTo(2);
    Files.delete(broken);
    answer("two");
    clock.advance(Credentials.PAUSE);
    assertThat(who(kube)).isEqualTo("Bearer two");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          exit 3 | exit code 3
          exit 0 | no ExecCredential
          echo '{secret'; exit | other than an ExecCredential
          echo '{"status": {"clientKeyData": "secret"}}'; exit | a certificate and its key
          echo '{"apiVersion": "v0", "status": {"token": "secret"}}'; exit | answered in v0
          echo '{"status": {"token": "secret", "expirationTimestamp": "soon"}}'; exit | "soon"
          """)
  void aBadAnswerIsExplainedAndNotQuoted(String script, String words) {
    assertThatThrownBy(() -> connect(plugin("echo its own words >&2; " + script, "")))
        .hasMessageContainingAll("my bin/plugin", words, "its own words")
        .hasMessageNotContaining("secret");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          my bin/plugin | no-such-plugin | Get it from IT
          my bin/plugin | ./no-such-plugin | Get it from IT
          Never | Always | no terminal
          /v1 | /v1alpha1 | v1alpha1
          """)
  void oneThatCannotRunIsRefused(String from, String to, String words) {
    assertThatThrownBy(() -> connect(plugin("", "installHint: Get it from IT").replace(from, to)))
        .hasMessageContaining(words);
  }

  @Test
  void oneThatHangsIsEndedWithItsChildren() throws Exception {
    String user =
        plugin("printf 'Open this page' >&2; sleep 600 & echo $! >next; mv next child; wait", "");
    CompletableFuture<Void> time = new CompletableFuture<>();
    Threads.daemon(
        "clock",
        () -> {
          while (!time.isDone()) {
            if (Files.exists(folder.resolve("child"))) {
              clock.advance(Duration.ofMillis(1));
            }
          }
        });
    try {
      assertThatThrownBy(() -> connect(user))
          .hasMessageContainingAll("did not finish in 3 minutes", "Open this page");
    } finally {
      time.complete(null);
    }
    Optional<ProcessHandle> child =
        ProcessHandle.of(Long.parseLong(Files.readString(folder.resolve("child")).strip()));
    // One that has ended has no command, even before it is reaped.
    while (child.flatMap(each -> each.info().command()).isPresent() && !Thread.interrupted()) {
      Thread.onSpinWait();
    }
    assertThat(child.flatMap(each -> each.info().command())).isEmpty();
  }
}
