package io.katib4j.tune.internal.cluster.kube;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.cluster.kube.Kubeconfig.Entry;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import javax.net.ServerSocketFactory;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RouteTest extends Gate {
  private final List<String> asked = new CopyOnWriteArrayList<>();

  @Test
  void theCertificateMustBeTheAuthoritysAndBearTheName() throws IOException {
    String other =
        "server: 'URL', certificate-authority: ec.pem"
            .replace("URL", url.replace("127.0.0.1", "localhost"));
    assertThatThrownBy(() -> who(connect(other, ""))).hasMessageContaining("localhost found");
    assertThat(who(connect(other + ", tls-server-name: api.test", ""))).isEqualTo("anonymous");
    assertThat(serverNames).containsExactly("api.test");
    assertThatThrownBy(() -> who(connect("USUAL, tls-server-name: wrong.test", "")))
        .hasMessageContainingAll("wrong.test", url);
    assertThatThrownBy(() -> who(connect("server: 'URL', certificate-authority: rsa.pem", "")))
        .hasMessageContaining("SSLHandshakeException");
    assertThat(who(connect("server: 'URL', insecure-skip-tls-verify: yes", "")))
        .isEqualTo("anonymous");
  }

  @ParameterizedTest
  @CsvSource({
    "http://, CONNECT 127.0.0.1:",
    "http://a:b%40@, Proxy-Authorization: Basic YTpiQA==",
    "socks5://, SOCKS 127.0.0.1"
  })
  void eachKindOfProxyIsUsed(String start, String request) throws IOException {
    assertThat(who(connect("USUAL, proxy-url: '" + start + proxy("200 OK") + "'", "token: t")))
        .isEqualTo("Bearer t");
    assertThat(asked).anyMatch(line -> line.startsWith(request));
    assertThat(headers).doesNotContainKey("Proxy-authorization");
  }

  @Test
  void anHttpsProxyIsUsedOnceTheJvmTrustsIt() throws Exception {
    SSLContext tls = server.getHttpsConfigurator().getSSLContext();
    String cluster =
        "USUAL, proxy-url: 'https://" + proxy("200 OK", tls.getServerSocketFactory()) + "'";
    assertThatThrownBy(() -> who(connect(cluster, "")))
        .hasMessageContaining("SSLHandshakeException");
    SSLContext usual = SSLContext.getDefault();
    SSLContext.setDefault(tls);
    try {
      assertThat(who(connect(cluster, "token: t"))).isEqualTo("Bearer t");
    } finally {
      SSLContext.setDefault(usual);
    }
    assertThat(asked).anyMatch(line -> line.startsWith("CONNECT"));
  }

  @Test
  void aProxysRefusalIsTold() throws IOException {
    String proxy = proxy("407 Who are you");
    assertThatThrownBy(() -> who(connect("USUAL, proxy-url: 'http://a:secret@" + proxy + "'", "")))
        .hasMessageContainingAll(proxy, "407 Who are you")
        .hasMessageNotContaining("secret");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          a.b.test | other | false
          a.b.test | x, B.test | true
          ab.test | b.test | false
          b.test | .b.test | false
          a.b.test | *.b.test | true
          b.test | b.test:443 | true
          b.test | b.test:80 | false
          b.test | * | true
          192.0.2.9 | 192.0.2.0/28 | true
          192.0.2.19 | 192.0.2.0/28,2.19,::1 | false
          [2001:db8::1] | 2001:db8::/32 | true
          localhost | other | true
          """)
  void theEnvironmentsProxyIsUsedUnlessTheHostIsExempt(String host, String rules, boolean exempt) {
    Entry cluster =
        new Entry("cluster", "c", folder, Json.object().put("server", "https://" + host));
    try (Route route =
        new Route(cluster, Map.of("https_proxy", "127.0.0.1:1", "NO_PROXY", rules))) {
      assertThat(route.describe())
          .isEqualTo("https://" + host + (exempt ? "" : " through the proxy 127.0.0.1:1"));
    }
  }

  /** Starts a proxy for HTTP and SOCKS 5 that leads to the server, and returns its address. */
  private String proxy(String status) throws IOException {
    return proxy(status, ServerSocketFactory.getDefault());
  }

  private String proxy(String status, ServerSocketFactory sockets) throws IOException {
    ServerSocket door = sockets.createServerSocket(0, 0, InetAddress.getLoopbackAddress());
    opened.add(door);
    start(
        () -> {
          while (true) {
            Socket near = door.accept();
            start(() -> relay(near, status));
          }
        });
    return "127.0.0.1:" + door.getLocalPort();
  }

  private long relay(Socket near, String status) throws IOException {
    try (near;
        Socket far = new Socket()) {
      InputStream in = near.getInputStream();
      OutputStream out = near.getOutputStream();
      if (in.read() == 5) {
        in.readNBytes(in.read());
        out.write(new byte[] {5, 0});
        in.readNBytes(4);
        asked.add("SOCKS " + new String(in.readNBytes(in.read()), UTF_8));
        in.readNBytes(2);
        out.write(new byte[] {5, 0, 0, 1, 0, 0, 0, 0, 0, 0});
      } else {
        String head = "C";
        while (!head.endsWith("\r\n\r\n")) {
          head += (char) in.readNBytes(1)[0];
        }
        asked.addAll(head.lines().toList());
        out.write(("HTTP/1.1 " + status + "\r\n\r\n").getBytes(UTF_8));
      }
      far.connect(server.getAddress());
      start(() -> far.getInputStream().transferTo(out));
      return in.transferTo(far.getOutputStream());
    }
  }

  private static void start(Callable<Long> work) {
    Session.daemon(new FutureTask<>(work));
  }
}
