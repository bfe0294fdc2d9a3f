package io.katib4j.tune.internal.cluster.kube;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsExchange;
import com.sun.net.httpserver.HttpsParameters;
import com.sun.net.httpserver.HttpsServer;
import io.fabric8.kubernetes.client.internal.SSLUtils;
import io.katib4j.tune.internal.FakeClock;
import io.katib4j.tune.internal.cluster.kube.Credentials.Proof;
import io.katib4j.tune.internal.cluster.kube.Logins.Target;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A TLS server on loopback that answers with who is asking, and kubeconfigs that lead to it. */
abstract class Gate {
  private static final Map<String, String> PEMS = new HashMap<>();

  @TempDir Path folder;
  final FakeClock clock = new FakeClock();
  final Map<String, String> env = new HashMap<>();
  final Set<String> rejected = ConcurrentHashMap.newKeySet();
  final BlockingQueue<Headers> upgrades = new LinkedBlockingQueue<>();
  final List<AutoCloseable> opened = new ArrayList<>();
  HttpsServer server;
  String url = "";
  volatile Headers headers;

  static {
    System.setProperty("sun.net.httpserver.nodelay", "true");
  }

  /** Makes a certificate for 127.0.0.1 of each algorithm, with its key in the same text. */
  @BeforeAll
  static void makeKeys(@TempDir Path keys) throws Exception {
    for (String name : List.of("ec", "rsa", "ed25519")) {
      if (!PEMS.containsKey(name)) {
        PEMS.put(name, makeKey(name, keys.resolve(name)));
      }
    }
  }

  private static String makeKey(String name, Path file) throws Exception {
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString(),
                "-keystore",
                file.toString()));
    command.addAll(
        List.of(
            "-genkeypair -alias key -storepass secret -ext san=ip:127.0.0.1 -keyalg %s -dname CN=%1$s"
                .formatted(name)
                .split(" ")));
    Process keytool = new ProcessBuilder(command).redirectErrorStream(true).start();
    String said = new String(keytool.getInputStream().readAllBytes(), UTF_8);
    assertThat(keytool.waitFor()).as(said).isZero();
    KeyStore store = KeyStore.getInstance(file.toFile(), "secret".toCharArray());
    byte[] key = store.getKey("key", "secret".toCharArray()).getEncoded();
    // kubeadm writes RSA keys in PKCS #1, which is what follows the header of PKCS #8.
    return block("CERTIFICATE", store.getCertificate("key").getEncoded())
        + (name.equals("rsa")
            ? block("RSA PRIVATE KEY", Arrays.copyOfRange(key, 26, key.length))
            : block("PRIVATE KEY", key));
  }

  private static String block(String type, byte[] der) {
    return "-----BEGIN %s-----\n%s\n-----END %1$s-----\n"
        .formatted(type, Base64.getMimeEncoder().encodeToString(der));
  }

  @BeforeEach
  void open() throws IOException {
    System.setProperty("kubeconfig", folder.resolve(".kube/config").toString());
    for (Map.Entry<String, String> each : PEMS.entrySet()) {
      write(each.getKey() + ".pem", each.getValue());
    }
    write("both.pem", pem("ec") + pem("rsa"));
    Path own =
        write("own", config("server: 'https://127.0.0.1:1', certificate-authority: both.pem", ""));
    Target self = new Logins(new Login(own, null, null), env, folder).find();
    server = HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.setHttpsConfigurator(
        new HttpsConfigurator(
            SSLUtils.sslContext(
                Tls.keys(self, new Proof("", pem("ec"), pem("ec"), Instant.MAX)),
                Tls.trust(self))) {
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
    System.clearProperty("kubeconfig");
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
