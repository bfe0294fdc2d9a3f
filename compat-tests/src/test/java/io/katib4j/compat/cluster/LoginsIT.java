package io.katib4j.compat.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsExchange;
import com.sun.net.httpserver.HttpsParameters;
import com.sun.net.httpserver.HttpsServer;
import io.katib4j.KatibException;
import io.katib4j.compat.backend.BackendContract;
import io.katib4j.compat.support.Command;
import io.katib4j.compat.support.Rig;
import io.katib4j.internal.Clock;
import io.katib4j.tune.ClusterOptions;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.KubeObject;
import io.katib4j.tune.internal.cluster.kube.Login;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The same kubeconfig gives kubectl and Katib4j the same identity, or is refused by name. */
@Tag("rig")
class LoginsIT {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final String REVIEWS = "authentication.k8s.io/v1";
  private static final String ACCOUNT = "system:serviceaccount:team:logins";
  private static final Map<String, String> WORDS = new LinkedHashMap<>();
  private static final List<String> HEADS = new CopyOnWriteArrayList<>();

  @TempDir static Path folder;
  private static ServerSocket proxy;
  private static HttpsServer mutual;

  /** The account may act as anyone, and do nothing else. */
  @BeforeAll
  static void prepare() throws Exception {
    Rig.apply(
        """
        {apiVersion: v1, kind: ServiceAccount, metadata: {name: logins}}
        ---
        {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: logins},
         rules: [{apiGroups: ['*'], resources: ['*'], verbs: [impersonate]}]}
        ---
        {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: logins},
         roleRef: {kind: ClusterRole, name: logins}, subjects: [{kind: ServiceAccount, name: logins, namespace: team}]}
        """);
    String token = Rig.kubectl("create", "token", "logins").strip();
    JsonNode cluster =
        JSON.readTree(Rig.kubectl("config", "view", "--minify", "--flatten", "-ojson"))
            .at("/clusters/0/cluster");
    Files.write(
        folder.resolve("ca.crt"),
        Base64.getDecoder().decode(cluster.path("certificate-authority-data").asText()));
    Files.writeString(folder.resolve("token"), token + "\r\n");
    Files.writeString(
        folder.resolve("review"),
        "{\"apiVersion\": \"" + REVIEWS + "\", \"kind\": \"SelfSubjectReview\"}");
    Path plugin =
        Files.writeString(
            folder.resolve("my plugin"),
            """
            #!/bin/sh
            cd "$(dirname "$0")"
            echo 'WARNING: a newer version is out' >&2
            case "$1,$REGION,$KUBERNETES_EXEC_INFO" in
              'a token,north pole,'*'"server":"https'*) status='"token": "'$(tr -d '\\r\\n' <token)'"' ;;
              'a certificate,'*) status='"clientCertificateData": "'$(awk 1 ORS='\\\\n' ec.crt)'", "clientKeyData": "'$(awk 1 ORS='\\\\n' ec.key)'"' ;;
              *) echo 'Your session is over' >&2; exit 1 ;;
            esac
            printf '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {%s}}' "$status"
            """);
    assertThat(plugin.toFile().setExecutable(true)).isTrue();
    URI server = URI.create(cluster.path("server").asText());
    startProxy(server);
    startMutual();
    WORDS.put("RIG", "server: '" + server + "', certificate-authority: ca.crt");
    WORDS.put(
        "MUTUAL",
        "server: 'https://127.0.0.1:"
            + mutual.getAddress().getPort()
            + "', certificate-authority: ec.crt");
    WORDS.put(
        "PLUGIN",
        "apiVersion: client.authentication.k8s.io/v1, command: ./my plugin, interactiveMode: Never,"
            + " provideClusterInfo: true, env: [{name: REGION, value: north pole}]");
    WORDS.put("PROXY", "127.0.0.1:" + proxy.getLocalPort());
    WORDS.put("URL", server.toString());
    WORDS.put("$TOKEN", token);
  }

  @AfterAll
  static void restore() throws Exception {
    Rig.kubectl("delete", "serviceaccount,clusterrole,clusterrolebinding", "logins");
    proxy.close();
    mutual.stop(0);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          RIG | token: $TOKEN | logins
          RIG | tokenFile: token | logins
          RIG | token: stale, tokenFile: token | logins
          RIG | token: $TOKEN, exec: {PLUGIN} | logins
          RIG | exec: {PLUGIN, args: [a token]} | logins
          RIG | auth-provider: {name: oidc, config: {id-token: $TOKEN, client-id: c, idp-issuer-url: 'https://127.0.0.1:1'}} | logins
          RIG | tokenFile: token, as: Ann Lee, as-uid: '7', as-groups: [g, h], as-user-extra: {a.org/b c: [d, e]} | Ann Lee
          RIG, proxy-url: 'http://PROXY' | tokenFile: token | logins
          server: 'URL/', insecure-skip-tls-verify: true | tokenFile: token | logins
          MUTUAL | client-certificate: ec.crt, client-key: ec.key | CN=ec
          MUTUAL | exec: {PLUGIN, args: [a certificate]} | CN=ec
          """)
  void bothGetTheSameIdentity(String cluster, String user, String name) throws Exception {
    Path file = config(cluster, user);
    JsonNode theirs = identity(kubectl(file).succeed().out());
    HEADS.clear();
    assertThat(identity(review(file))).isEqualTo(theirs);
    assertThat(theirs.path("username").asText()).endsWith(name);
    if (cluster.contains("PROXY")) {
      assertThat(HEADS).isNotEmpty();
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          RIG | exec: {PLUGIN} | Your session is over
          RIG | exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: no-such, installHint: Ask IT} | Ask IT
          RIG | auth-provider: {name: gcp} | gke-gcloud-auth-plugin
          """)
  void bothRefuseAndSayWhy(String cluster, String user, String words) throws Exception {
    Path file = config(cluster, user);
    Command kubectl = kubectl(file).run();
    assertThat(kubectl.status()).isNotZero();
    assertThat(kubectl.err()).contains(words);
    assertThatThrownBy(
            () -> {
              try (KatibClient katib =
                  KatibClient.connect(ClusterOptions.builder().kubeconfig(file).build())) {
                katib.get("any");
              }
            })
        .isInstanceOf(KatibException.class)
        .hasMessageContaining(words);
  }

  @ParameterizedTest
  @CsvSource({"kubernetes.default.svc, true", "wrong.test, false"})
  void aTlsServerNameIsRefusedByName(String name, boolean kubectlTakesIt) throws Exception {
    Path file = config("RIG, tls-server-name: " + name, "tokenFile: token");
    assertThat(kubectl(file).run().status() == 0).isEqualTo(kubectlTakesIt);
    assertThatThrownBy(() -> review(file))
        .isInstanceOf(KatibException.class)
        .hasMessageContainingAll("tls-server-name", "Remove it");
  }

  @Test
  void aProxysPasswordIsSentWithTheFlagThatTheRefusalNames() throws Exception {
    String flag = "-Djdk.http.auth.tunneling.disabledSchemes=";
    Path file = config("RIG, proxy-url: 'http://me:pass@PROXY'", "tokenFile: token");
    JsonNode theirs = identity(kubectl(file).succeed().out());
    assertThatThrownBy(() -> review(file)).hasMessageContaining(flag);
    HEADS.clear();
    assertThat(
            identity(
                Command.java(
                        flag,
                        "-cp",
                        System.getProperty("java.class.path"),
                        LoginsIT.class.getName())
                    .env("KUBECONFIG", file)
                    .succeed()
                    .out()))
        .isEqualTo(theirs);
    assertThat(HEADS).anyMatch(head -> head.contains("Proxy-Authorization: Basic bWU6cGFzcw=="));
  }

  @Test
  void bothMergeSeveralFilesAlike() throws Exception {
    Path first =
        Files.writeString(
            Files.createDirectory(folder.resolve("first")).resolve("config"),
            "users: [{name: u, user: {tokenFile: ../token}}]");
    String files =
        Command.join(
            List.of(folder.resolve("gone"), first, config("RIG", "tokenFile: token, as: second")));
    JsonNode theirs = identity(kubectl(files).succeed().out());
    assertThat(theirs.path("username").asText()).isEqualTo(ACCOUNT);
    assertThat(
            identity(
                Command.java("-cp", System.getProperty("java.class.path"), LoginsIT.class.getName())
                    .env("KUBECONFIG", files)
                    .succeed()
                    .out()))
        .isEqualTo(theirs);
  }

  /** The upload is an exec, and the history a port-forward, which the account itself may not do. */
  @Tag("slow")
  @Test
  void aSearchRunsAsAnotherUserThroughAPluginAndAProxy() throws Exception {
    Path file =
        config(
            "RIG, proxy-url: 'http://PROXY'",
            "exec: {PLUGIN, args: [a token]}, as: ann, as-groups: ['system:masters']");
    try (KatibClient katib =
        KatibClient.connect(ClusterOptions.builder().kubeconfig(file).build())) {
      TrialResult best =
          katib.tune(Rig.spec("logins", 1).build(), BackendContract::reportX).await().best();
      assertThat(best.history("loss")).isNotEmpty();
      katib.delete("logins");
    }
  }

  public static void main(String[] arguments) {
    System.out.println(review(null));
  }

  /** The public API has no way to ask who one is. */
  private static String review(Path file) {
    try (Kube kube = new Kube(new Login(file, null, null), Clock.SYSTEM)) {
      Kind<KubeObject> kind =
          new Kind<>(REVIEWS, "SelfSubjectReview", json -> new KubeObject(json) {});
      return kube.in("").create(kind, kind.blank()).edit().toString();
    }
  }

  private static Command kubectl(Object files) {
    return Command.of(
            "kubectl",
            "create",
            "--raw",
            "/apis/" + REVIEWS + "/selfsubjectreviews",
            "-f",
            folder.resolve("review"))
        .env("KUBECONFIG", files);
  }

  private static JsonNode identity(String review) throws IOException {
    return JSON.readTree(review).at("/status/userInfo");
  }

  /** Saves it as Notepad would. */
  private static Path config(String cluster, String user) throws IOException {
    String text =
        """
        clusters: [{name: c, cluster: {%s}}]
        users: [{name: u, user: {%s}}]
        contexts: [{name: x, context: {cluster: c, user: u, namespace: team}}]
        current-context: x
        """
            .formatted(cluster, user);
    for (Map.Entry<String, String> word : WORDS.entrySet()) {
      text = text.replace(word.getKey(), word.getValue());
    }
    return Files.writeString(
        Files.createTempFile(folder, "config", ""), "\uFEFF" + text.replace("\n", "\r\n"));
  }

  private static void startProxy(URI server) throws IOException {
    proxy = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
    start(
        () -> {
          while (true) {
            Socket near = proxy.accept();
            start(() -> relay(near, server));
          }
        });
  }

  private static long relay(Socket near, URI server) throws IOException {
    try (near;
        Socket far = new Socket(server.getHost(), server.getPort())) {
      String head = "";
      while (!head.endsWith("\r\n\r\n")) {
        head += (char) near.getInputStream().readNBytes(1)[0];
      }
      assertThat(head).startsWith("CONNECT " + server.getAuthority());
      HEADS.add(head);
      near.setTcpNoDelay(true);
      far.setTcpNoDelay(true);
      near.getOutputStream().write("HTTP/1.1 200 OK\r\n\r\n".getBytes(UTF_8));
      start(
          () -> {
            try (near) {
              return far.getInputStream().transferTo(near.getOutputStream());
            }
          });
      return near.getInputStream().transferTo(far.getOutputStream());
    }
  }

  private static void start(Callable<Long> work) {
    Thread thread = new Thread(new FutureTask<>(work));
    thread.setDaemon(true);
    thread.start();
  }

  /** The rig's API server takes no client certificates, so this one answers in its place. */
  private static void startMutual() throws Exception {
    Command.of(
            "sh",
            "-ec",
            """
            openssl ecparam -name prime256v1 -genkey -out ec.key
            openssl req -x509 -key ec.key -subj /CN=ec -addext subjectAltName=IP:127.0.0.1 -out ec.crt
            openssl pkcs12 -export -in ec.crt -inkey ec.key -passout pass:test -out ec.p12
            """)
        .in(folder)
        .succeed();
    KeyStore store = KeyStore.getInstance(folder.resolve("ec.p12").toFile(), "test".toCharArray());
    KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
    keys.init(store, "test".toCharArray());
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(store);
    SSLContext tls = SSLContext.getInstance("TLS");
    tls.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
    mutual = HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    mutual.setHttpsConfigurator(
        new HttpsConfigurator(tls) {
          @Override
          public void configure(HttpsParameters parameters) {
            SSLParameters ssl = tls.getDefaultSSLParameters();
            ssl.setNeedClientAuth(true);
            parameters.setSSLParameters(ssl);
          }
        });
    mutual.createContext(
        "/",
        exchange -> {
          exchange.getRequestBody().readAllBytes();
          String name = ((HttpsExchange) exchange).getSSLSession().getPeerPrincipal().getName();
          exchange.sendResponseHeaders(200, 0);
          exchange
              .getResponseBody()
              .write(
                  ("{\"status\": {\"userInfo\": {\"username\": \"" + name + "\"}}}")
                      .getBytes(UTF_8));
          exchange.close();
        });
    mutual.start();
  }
}
