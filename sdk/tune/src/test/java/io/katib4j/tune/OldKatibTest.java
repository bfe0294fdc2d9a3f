package io.katib4j.tune;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A Katib before 0.18, played by an API server that refuses Push as its webhook does. */
class OldKatibTest {
  @Test
  void aKatibThatRefusesPushIsGivenNone(@TempDir Path folder) throws IOException {
    List<String> offered = new CopyOnWriteArrayList<>();
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
          offered.add(body);
          byte[] reply =
              (body.contains("\"Push\"")
                      ? "{\"message\": \"invalid metrics collector kind: Push\"}"
                      : "{\"message\": \"the end\"}")
                  .getBytes(UTF_8);
          exchange.sendResponseHeaders(400, reply.length);
          exchange.getResponseBody().write(reply);
          exchange.close();
        });
    server.start();
    Path kubeconfig =
        Files.writeString(
            folder.resolve("config"),
            """
            clusters: [{name: c, cluster: {server: 'http://localhost:%d'}}]
            contexts: [{name: c, context: {cluster: c}}]
            current-context: c
            """
                .formatted(server.getAddress().getPort()));
    TuneSpec spec =
        TuneSpec.builder("old").parameter("x", Search.uniform(0, 1)).minimize("loss").build();
    try (KatibClient katib =
        KatibClient.connect(ClusterOptions.builder().kubeconfig(kubeconfig).build())) {
      assertThatThrownBy(() -> katib.tune(spec, trial -> {})).hasMessageContaining("the end");
    } finally {
      server.stop(0);
    }
    assertThat(offered).hasSize(2);
    assertThat(offered.get(1))
        .contains("\"kind\":\"None\"", "KATIB_TRIAL_NAME", "${trialSpec.Name}")
        .doesNotContain("podFailurePolicy");
  }
}
