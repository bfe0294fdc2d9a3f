package io.katib4j.tune.internal.cluster.kube;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpServer;
import io.fabric8.kubernetes.client.http.WebSocket;
import io.katib4j.KatibException;
import io.katib4j.tune.internal.Json;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LoginsTest extends Gate {
  private final List<String> forms = new CopyOnWriteArrayList<>();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          token: t | Bearer t
          tokenFile: token | Bearer filed
          token: t, tokenFile: token | Bearer filed
          token: t, tokenFile: gone | Bearer t
          token: t, exec: {command: gone} | Bearer t
          token: null, exec: null, as: '' | anonymous
          username: a, password: b | Basic YTpi
          client-certificate: ec.pem, client-key: ec.pem | CN=ec
          client-certificate: rsa.pem, client-key: rsa.pem | CN=rsa
          """)
  void eachKindOfUserLogsIn(String user, String who) throws IOException {
    write("token", "\uFEFFfiled\r\n");
    assertThat(who(connect(user))).isEqualTo(who);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          USUAL | tokenFile: gone | has a tokenFile
          USUAL | token: sécret | outside ASCII
          USUAL | client-certificate: ec.pem | no PEM key
          USUAL | client-certificate: ec.pem, client-key-data: sécret | no PEM key
          USUAL | as-groups: [g] | without as
          USUAL | as: a, as-groups: g | wrong kind of value in as-groups
          USUAL | as: josé | only ASCII
          USUAL | auth-provider: {name: gcp} | auth-provider "gcp"
          USUAL | auth-provider: {name: oidc} | no refresh-token
          USUAL | token: "sécret | at line
          USUAL, insecure-skip-tls-verify: true | token: t | both insecure-skip-tls-verify
          USUAL, proxy-url: 'ftp://a:sécret@127.0.0.1' | token: t | has a proxy-url
          USUAL, proxy-url: 'socks5://a:sécret@127.0.0.1' | token: t | SOCKS and https proxies
          USUAL, proxy-url: 'https://127.0.0.1' | token: t | SOCKS and https proxies
          USUAL, proxy-url: 'http://a:sécret@127.0.0.1' | token: t | -Djdk.http.auth.tunneling.disabledSchemes=
          USUAL, tls-server-name: api.test | token: t | has a tls-server-name
          USUAL | client-certificate: ed25519.pem, client-key: ed25519.pem | RSA or EC key
          USUAL | <<: {token: sécret} | merge key
          USUAL | token: [sécret] | wrong kind of value in token
          server: 'URL', insecure-skip-tls-verify: yes | token: t | value in insecure-skip-tls-verify
          server: '127.0.0.1:1' | token: t | has a server
          USUAL | auth-provider: {name: oidc, config: {refresh-token: sécret, idp-issuer-url: 'http://127.0.0.1:1'}} | not an https:// address
          server: 'URL', certificate-authority-data: AAAA | token: t | no PEM certificate
          certificate-authority: ec.pem | token: t | has a server
          """)
  void whatCannotWorkIsRefusedByNameAndWithoutItsSecrets(
      String cluster, String user, String words) {
    assertThatThrownBy(() -> connect(cluster, user))
        .isInstanceOf(KatibException.class)
        .hasMessageContainingAll("Cannot log in", folder.resolve("config").toString(), words)
        .hasMessageNotContaining("sécret")
        .hasNoCause();
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
  void filesFromWindowsAreRead(String charset) throws IOException {
    String text = "\uFEFF" + config("USUAL", "token: t").replace("\n", "\r\n");
    assertThat(
            who(
                connect(
                    Files.writeString(folder.resolve("config"), text, Charset.forName(charset)))))
        .isEqualTo("Bearer t");
  }

  @Test
  void aliasesDatesAndJsonAreRead() throws IOException {
    String merged = "---\nshared: &s 2026-01-01\n" + config("USUAL", "token: *s") + "---\n";
    assertThat(who(connect(write("config", merged)))).isEqualTo("Bearer 2026-01-01");
    String json = FakeApi.yaml(config("USUAL", "token: t")).toPrettyString().replace("  ", "\t");
    assertThat(who(connect(write("config", json)))).isEqualTo("Bearer t");
  }

  @Test
  void theFirstFileToDefineANameWinsAndPathsStartAtEachFile() throws IOException {
    write("a/token", "first");
    System.setProperty(
        "kubeconfig",
        String.join(
            File.pathSeparator,
            folder.resolve("gone").toString(),
            "",
            write("empty", "").toString(),
            write("a/config", "users: [{name: u, user: {tokenFile: token}}]\ncurrent-context: x")
                .toString(),
            write(
                    "config",
                    config("USUAL", "token: second, as: other").replace("context: x", "context: y"))
                .toString()));
    assertThat(who(connect((Path) null))).isEqualTo("Bearer first");
    assertThat(headers).doesNotContainKey("Impersonate-user");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          current-context: x | current-context: y | has no context "y". Choose one of [x]
          current-context: x | kind: Config | has no current context
          cluster: c, | cluster: d, | has no cluster "d"
          user: u, | user: v, | has no user "v"
          users: [ | users: [{name: u, user: {token: other}}, | the user "u" twice
          user: {token: t} | user: null | with no value
          """)
  void noOtherEntryStandsInForAMissingOne(String from, String to, String words) throws IOException {
    Path file = write("config", config("USUAL", "token: t").replace(from, to));
    assertThatThrownBy(() -> connect(file)).hasMessageContainingAll(file.toString(), words);
  }

  @Test
  void aNamedContextIsUsedOrRefused() throws IOException {
    String other = "contexts: [{name: y, context: {cluster: c}}, ";
    Path file = write("config", config("USUAL", "token: t").replace("contexts: [", other));
    try (Kube kube = new Kube(new Logins(new Login(file, "y", null), env, folder), clock)) {
      assertThat(who(kube)).isEqualTo("anonymous");
      assertThat(kube.namespace()).isEqualTo("default");
    }
    assertThatThrownBy(() -> new Logins(new Login(file, "z", null), env, folder).find())
        .hasMessageContaining("has no context \"z\"");
  }

  @Test
  void aPodUsesItsAccountUnlessAKubeconfigNamesACluster() throws IOException {
    assertThatThrownBy(() -> connect((Path) null)).hasMessageContaining("not a pod");
    env.put("KUBERNETES_SERVICE_HOST", "127.0.0.1");
    env.put("KUBERNETES_SERVICE_PORT", Integer.toString(server.getAddress().getPort()));
    write("account/ca.crt", pem("ec"));
    write("account/namespace", "mine");
    write("account/token", "one");
    Kube kube = connect((Path) null);
    assertThat(kube.namespace()).isEqualTo("mine");
    assertThat(who(kube)).isEqualTo("Bearer one");
    write("account/token", "two");
    clock.advance(Duration.ofMinutes(1));
    assertThat(who(kube)).isEqualTo("Bearer two");

    write(".kube/config", config("USUAL", "token: home").replace("ec.pem", "../ec.pem"));
    assertThat(who(connect((Path) null))).isEqualTo("Bearer home");
    write(".kube/config", "current-context: gone");
    assertThatThrownBy(() -> connect((Path) null)).hasMessageContaining("has no context \"gone\"");
  }

  @Test
  void noCredentialsGoToAPlainServer() throws IOException {
    HttpServer plain =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    plain.createContext(
        "/",
        exchange ->
            reply(exchange, 401, "got " + exchange.getRequestHeaders().get("Authorization")));
    plain.start();
    opened.add(() -> plain.stop(0));
    assertThatThrownBy(
            () ->
                who(
                    connect(
                        "server: 'http://127.0.0.1:" + plain.getAddress().getPort() + "'",
                        "token: t")))
        .hasMessageContainingAll("got null", "https://");
  }

  @Test
  void fabric8sSettingsAreNotIgnoredSilently() throws IOException {
    env.put("KUBERNETES_MASTER", "https://127.0.0.1:1");
    env.put("KUBERNETES_NAMESPACE", "team");
    PrintStream usual = System.err;
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    System.setProperty("kubeconfig", write("config", config("USUAL", "token: t")).toString());
    System.setErr(new PrintStream(err, true, UTF_8));
    try {
      assertThat(who(connect((Path) null))).isEqualTo("Bearer t");
    } finally {
      System.setErr(usual);
    }
    assertThat(err.toString(UTF_8))
        .contains("KUBERNETES_MASTER is ignored", "the system property kubeconfig")
        .doesNotContain("NAMESPACE");
  }

  @Test
  void loggingInAgainIsPickedUpButNotForAnotherServer() throws IOException {
    Kube kube = connect("token: old");
    rejected.add("Bearer old");
    write("config", config("server: 'https://127.0.0.1:1'", "token: foreign"));
    assertThatThrownBy(() -> who(kube)).hasMessageContaining("Log in again");
    write("config", config("USUAL", "token: new").replace("team", "other"));
    clock.advance(Credentials.PAUSE);
    assertThat(who(kube)).isEqualTo("Bearer new");
  }

  @Test
  void impersonationAndRenewalReachRequestsAndWebSockets() throws Exception {
    String as = ", as: ann, as-uid: '7', as-groups: [g, h], as-user-extra: {a.org/b: [c, d]}";
    Kube kube = connect("token: old" + as);
    who(kube);
    List<Headers> seen = new ArrayList<>(List.of(headers));
    kube.pod("p").get();
    seen.add(headers);
    rejected.add("Bearer old");
    write("config", config("USUAL", "token: new" + as));

    assertThatThrownBy(
            () ->
                kube.client
                    .getHttpClient()
                    .newWebSocketBuilder()
                    .uri(URI.create(url + "/exec"))
                    .buildAsync(new WebSocket.Listener() {})
                    .get())
        .isInstanceOf(ExecutionException.class);
    seen.add(upgrades.remove());
    assertThat(seen.get(2).get("Authorization")).containsExactly("Bearer new");
    assertThat(seen)
        .allSatisfy(
            each -> {
              assertThat(each.get("Impersonate-User")).containsExactly("ann");
              assertThat(each.get("Impersonate-Uid")).containsExactly("7");
              assertThat(each.get("Impersonate-Group")).containsExactly("g", "h");
              assertThat(each.get("Impersonate-Extra-a.org%2Fb")).containsExactly("c", "d");
            });
  }

  @ParameterizedTest
  @CsvSource({"r$2, r$2", ", r+1"})
  void anOidcTokenIsRefreshedAfterA401AndSaved(String given, String saved) throws IOException {
    String fresh = jwt(Integer.MAX_VALUE);
    provider(url, 200, Json.object().put("id_token", fresh).put("refresh_token", given));
    String first = jwt(Integer.MAX_VALUE - 1);
    Kube kube = connect(oidc(first));
    assertThat(who(kube)).isEqualTo("Bearer " + first);
    assertThat(forms).isEmpty();

    rejected.add("Bearer " + first);
    write("config", config("USUAL", oidc(jwt(1))));
    assertThat(who(kube)).isEqualTo("Bearer " + fresh);
    assertThat(forms).singleElement().asString().contains("refresh_token=r%2B1");
    assertThat(FakeApi.yaml(Files.readString(folder.resolve("config")).replace("---", "")))
        .isEqualTo(FakeApi.yaml(config("USUAL", oidc(fresh).replace("r+1", saved))));
  }

  @ParameterizedTest
  @CsvSource({
    "https, 400, it answered 400",
    "https, 200, no id_token",
    "http, 200, not an https://"
  })
  void aFailedRefreshIsToldAndChangesNoFile(String scheme, int code, String words) {
    provider(url.replace("https", scheme), code, Json.object());
    assertThatThrownBy(() -> connect(oidc(jwt(1)))).hasMessageContainingAll(words, "Log in again");
    assertThat(folder.resolve("config")).hasContent(config("USUAL", oidc(jwt(1))));
  }

  private void provider(String address, int code, Object answer) {
    server.createContext(
        "/idp/.well-known",
        exchange ->
            reply(exchange, 200, Json.object().put("token_endpoint", address + "/idp/token")));
    server.createContext(
        "/idp/token",
        exchange -> {
          forms.add(new String(exchange.getRequestBody().readAllBytes(), UTF_8));
          reply(exchange, code, answer);
        });
  }

  private String oidc(String token) {
    return "auth-provider: {name: oidc, config: {id-token: %s, refresh-token: r+1, client-id: id, idp-certificate-authority: ec.pem, idp-issuer-url: '%s/idp'}}"
        .formatted(token, url);
  }

  private static String jwt(long expiry) {
    return "e30."
        + Base64.getUrlEncoder()
            .withoutPadding()
            .encodeToString(Json.object().put("exp", expiry).toString().getBytes(UTF_8))
        + ".x";
  }
}
