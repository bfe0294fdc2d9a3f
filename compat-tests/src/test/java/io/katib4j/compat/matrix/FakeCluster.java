package io.katib4j.compat.matrix;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import io.katib4j.compat.support.Command;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Base64;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/**
 * An API server over TLS that fails each client's first request and forbids claims and deleting the
 * experiment, and a registry that claims to have every blob. They let the matrix drive those
 * clients with only a JDK.
 */
final class FakeCluster implements AutoCloseable {
  private static final String PASSWORD = "password";

  final Path kubeconfig;
  private final HttpsServer api =
      HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
  private final HttpsServer registry =
      HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
  private final Set<String> failedOnce = ConcurrentHashMap.newKeySet();
  private volatile String experiment = "{}";
  private final List<String> pods = new CopyOnWriteArrayList<>();

  FakeCluster(Path folder) throws Exception {
    Path store = folder.resolve("keys.p12");
    Command.of(
            Command.THIS_JDK.resolve("bin/keytool"),
            "-genkeypair",
            "-alias",
            "api",
            "-keyalg",
            "EC",
            "-dname",
            "CN=localhost",
            "-ext",
            "san=dns:localhost",
            "-keystore",
            store,
            "-storepass",
            PASSWORD)
        .succeed();
    KeyStore keys = KeyStore.getInstance(store.toFile(), PASSWORD.toCharArray());
    KeyManagerFactory managers =
        KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    managers.init(keys, PASSWORD.toCharArray());
    SSLContext tls = SSLContext.getInstance("TLS");
    tls.init(managers.getKeyManagers(), null, null);
    api.setHttpsConfigurator(new HttpsConfigurator(tls));
    registry.setHttpsConfigurator(new HttpsConfigurator(tls));
    api.createContext("/", this::serveApi);
    registry.createContext("/", FakeCluster::serveRegistry);
    api.start();
    registry.start();
    String pem =
        "-----BEGIN CERTIFICATE-----\n"
            + Base64.getMimeEncoder().encodeToString(keys.getCertificate("api").getEncoded())
            + "\n-----END CERTIFICATE-----\n";
    kubeconfig =
        Files.writeString(
            folder.resolve("kubeconfig"),
            """
            clusters: [{name: c, cluster: {server: 'https://localhost:%d', certificate-authority-data: %s}}]
            users: [{name: u, user: {token: t}}]
            contexts: [{name: c, context: {cluster: c, user: u}}]
            current-context: c
            """
                .formatted(
                    api.getAddress().getPort(),
                    Base64.getEncoder().encodeToString(pem.getBytes(UTF_8))));
  }

  String registry() {
    return "localhost:" + registry.getAddress().getPort();
  }

  @Override
  public void close() {
    api.stop(0);
    registry.stop(0);
  }

  private void serveApi(HttpExchange exchange) throws IOException {
    String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
    String path = exchange.getRequestURI().getPath();
    boolean dryRun = "dryRun=All".equals(exchange.getRequestURI().getQuery());
    if (dryRun && path.endsWith("/experiments") && failedOnce.add(body)) {
      reply(exchange, 503, "{\"message\": \"starting\"}");
    } else if (path.contains("/persistentvolumeclaims")) {
      reply(
          exchange,
          path.endsWith("claims") ? 403 : 404,
          "{\"message\": \"none\", \"details\": {\"name\": \"katib4j\"}}");
    } else if (path.endsWith("/pods") && exchange.getRequestMethod().equals("GET")) {
      reply(exchange, 200, "{\"items\": " + pods + "}");
    } else if (exchange.getRequestMethod().equals("POST")) {
      experiment = path.endsWith("/experiments") ? body : experiment;
      if (path.endsWith("/jobs")) {
        pods.add(
            "{\"status\": {\"phase\": \"Running\", \"conditions\": [{\"type\": \"Ready\","
                + " \"status\": \"True\"}]}, \"metadata\": "
                + new ObjectMapper().readTree(body).at("/spec/template/metadata")
                + "}");
      }
      reply(exchange, 201, body);
    } else if (exchange.getRequestMethod().equals("DELETE") && path.endsWith("/probe")) {
      reply(exchange, 403, "{\"message\": \"forbidden\"}");
    } else {
      reply(exchange, 200, path.endsWith("/probe") ? experiment : "{\"items\": []}");
    }
  }

  private static void serveRegistry(HttpExchange exchange) throws IOException {
    exchange.getRequestBody().readAllBytes();
    exchange.getResponseHeaders().add("Content-Length", "1");
    exchange.sendResponseHeaders(exchange.getRequestMethod().equals("PUT") ? 201 : 200, -1);
    exchange.close();
  }

  private static void reply(HttpExchange exchange, int status, String json) throws IOException {
    byte[] bytes = json.getBytes(UTF_8);
    exchange.sendResponseHeaders(status, bytes.length);
    exchange.getResponseBody().write(bytes);
    exchange.close();
  }
}
