package io.katib4j.compat.trainer;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;

/** A status server on loopback, which keeps every update and can be made to fail. */
final class FakeTrainer implements AutoCloseable {
  final List<JsonNode> updates = new CopyOnWriteArrayList<>();
  final AtomicInteger requests = new AtomicInteger();

  /** The codes of the next answers. */
  final Queue<Integer> faults = new ConcurrentLinkedQueue<>();

  volatile String token = "first";
  private final HttpsServer server;

  FakeTrainer(Identity identity) throws IOException {
    server = HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.setHttpsConfigurator(new HttpsConfigurator(identity.context()));
    server.createContext("/status", this::answer);
    server.start();
  }

  String url() {
    return "https://127.0.0.1:" + server.getAddress().getPort() + "/status";
  }

  JsonNode last() {
    return updates.get(updates.size() - 1);
  }

  private void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      JsonNode update = new ObjectMapper().readTree(exchange.getRequestBody());
      int code = faults.isEmpty() ? 200 : faults.remove();
      if (!("Bearer " + token).equals(exchange.getRequestHeaders().getFirst("Authorization"))) {
        code = 403;
      }
      if (code == 200) {
        updates.add(update.get("trainerStatus"));
      }
      requests.incrementAndGet();
      exchange.sendResponseHeaders(code, 0);
      exchange
          .getResponseBody()
          .write("{\"message\":\"On purpose\",\"reason\":\"Test\"}".getBytes(UTF_8));
    }
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
