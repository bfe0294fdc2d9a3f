package io.katib4j.tune.internal.cluster.kube;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsExchange;
import com.sun.net.httpserver.HttpsParameters;
import com.sun.net.httpserver.HttpsServer;
import io.katib4j.tune.internal.FakeClock;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.cluster.kube.Credentials.Proof;
import io.katib4j.tune.internal.cluster.kube.Kubeconfig.Entry;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import javax.net.ssl.ExtendedSSLSession;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A TLS server on loopback that answers with who is asking, and kubeconfigs that lead to it. */
abstract class Gate {
  @TempDir Path folder;
  final FakeClock clock = new FakeClock();
  final Map<String, String> env = new HashMap<>(Map.of("PATH", System.getenv("PATH")));
  final Set<String> rejected = ConcurrentHashMap.newKeySet();
  final BlockingQueue<Headers> upgrades = new LinkedBlockingQueue<>();
  final List<AutoCloseable> opened = new ArrayList<>();
  HttpsServer server;
  String url;
  volatile Headers headers;
  volatile List<String> serverNames;

  static {
    System.setProperty("sun.net.httpserver.nodelay", "true");
  }

  @BeforeEach
  void open() throws IOException {
    env.put("HOME", folder.toString());
    for (String name : List.of("ec.pem", "rsa.pem", "ed25519.pem")) {
      try (InputStream in = Gate.class.getResourceAsStream("/logins/" + name)) {
        Files.copy(in, folder.resolve(name));
      }
    }
    Entry self =
        new Entry(
            "user",
            "",
            folder,
            Json.object().put("ca-data", pem("ec") + pem("rsa") + pem("ed25519")));
    server = HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.setHttpsConfigurator(
        new HttpsConfigurator(
            Tls.context(
                Tls.trust(self, "ca"),
                Tls.keys(self, new Proof("", pem("ec"), pem("ec"), Instant.MAX)))) {
          @Override
          public void configure(HttpsParameters parameters) {
            SSLParameters ssl = getSSLContext().getDefaultSSLParameters();
            ssl.setWantClientAuth(true);
            parameters.setSSLParameters(ssl);
          }
        });
    server.createContext("/", exchange -> serve((HttpsExchange) exchange));
    server.start();
    url = "https://127.0.0.1:" + server.getAddress().getPort();
  }

  @AfterEach
  void close() throws Exception {
    for (AutoCloseable each : opened) {
      each.close();
    }
    server.stop(0);
  }

  String pem(String name) throws IOException {
    return Files.readString(folder.resolve(name + ".pem"));
  }

  Path write(String name, String text) throws IOException {
    Files.createDirectories(folder.resolve(name).getParent());
    return Files.writeString(folder.resolve(name), text);
  }

  String config(String cluster, String user) {
    return """
    clusters: [{name: c, cluster: {%s}}]
    users: [{name: u, user: {%s}}]
    contexts: [{name: x, context: {cluster: c, user: u, namespace: team}}]
    current-context: x
    """
        .formatted(
            cluster
                .replace("USUAL", "server: 'URL', certificate-authority: ec.pem")
                .replace("URL", url),
            user);
  }

  Kube connect(String user) throws IOException {
    return connect("USUAL", user);
  }

  Kube connect(String cluster, String user) throws IOException {
    return connect(write("config", config(cluster, user)));
  }

  Kube connect(Path file) {
    Kube kube =
        new Kube(new Logins(new Login(file, null, null), env, folder.resolve("account")), clock);
    opened.add(kube);
    return kube;
  }

  /** Returns the Authorization header that the server saw, or else the certificate's subject. */
  static String who(Kube kube) {
    return kube.get(Kind.POD, "p").annotation("who");
  }

  static void reply(HttpExchange exchange, int code, Object body) throws IOException {
    exchange.getRequestBody().readAllBytes();
    exchange.sendResponseHeaders(code, 0);
    exchange.getResponseBody().write(body.toString().getBytes(UTF_8));
    exchange.close();
  }

  private void serve(HttpsExchange exchange) throws IOException {
    headers = exchange.getRequestHeaders();
    serverNames =
        ((ExtendedSSLSession) exchange.getSSLSession())
            .getRequestedServerNames().stream()
                .map(name -> ((SNIHostName) name).getAsciiName())
                .toList();
    String who = headers.getFirst("Authorization");
    try {
      who = who != null ? who : exchange.getSSLSession().getPeerPrincipal().getName();
    } catch (SSLPeerUnverifiedException e) {
      who = "anonymous";
    }
    if (rejected.contains(who)) {
      reply(exchange, 401, "{\"message\": \"Unauthorized\"}");
    } else if (headers.containsKey("Upgrade")) {
      upgrades.add(headers);
      reply(exchange, 403, "{}");
    } else {
      reply(
          exchange,
          200,
          FakeApi.yaml(
              "{apiVersion: v1, kind: Pod, metadata: {name: p, annotations: {who: '"
                  + who
                  + "'}}, spec: {containers: [{name: c}]}, status: {phase: Running, conditions:"
                  + " [{type: Ready, status: 'True'}]}}"));
    }
  }
}
