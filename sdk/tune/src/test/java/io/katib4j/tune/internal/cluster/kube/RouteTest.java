package io.katib4j.tune.internal.cluster.kube;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.api.model.Cluster;
import io.katib4j.internal.Threads;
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
    assertThatThrownBy(() -> who(connect("server: 'URL', certificate-authority: rsa.pem", "")))
        .hasMessageContaining("SSLHandshakeException");
    assertThat(who(connect("server: 'URL', insecure-skip-tls-verify: true", "")))
        .isEqualTo("anonymous");
  }

  @Test
  void anHttpProxyIsUsed() throws IOException {
    assertThat(who(connect("USUAL, proxy-url: 'http://" + proxy("200 OK") + "'", "token: t")))
        .isEqualTo("Bearer t");
    assertThat(asked)
        .anyMatch(line -> line.startsWith("CONNECT 127.0.0.1:"))
        .noneMatch(line -> line.contains("Bearer"));
  }

  @Test
  void aProxysRefusalIsTold() throws IOException {
    String proxy = proxy("403 Forbidden");
    assertThatThrownBy(() -> who(connect("USUAL, proxy-url: 'http://" + proxy + "'", "")))
        .hasMessageContainingAll(proxy, "403");
  }

  @Test
  void aProxyThatWantsAPasswordIsTold() throws IOException {
    String proxy = proxy("407 Who\r\nProxy-Authenticate: Basic realm=r\r\nContent-Length: 0");
    assertThatThrownBy(() -> who(connect("USUAL, proxy-url: 'http://" + proxy + "'", "")))
        .hasMessageContainingAll(proxy, "password");
  }

  @Test
  void aRedirectToHttpIsNotFollowed() throws IOException {
    String plain = proxy("200 OK");
    server.createContext(
        "/api",
        exchange -> {
          exchange.getResponseHeaders().add("Location", "http://" + plain);
          reply(exchange, 307, "moved");
        });
    assertThatThrownBy(() -> who(connect("token: t"))).hasMessageContaining("moved");
    assertThat(asked).isEmpty();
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
    Cluster cluster = new Cluster();
    cluster.setServer("https://" + host);
    Route route =
        new Route("the test", cluster, Map.of("https_proxy", "127.0.0.1:1", "NO_PROXY", rules));
    assertThat(route.describe())
        .isEqualTo("https://" + host + (exempt ? "" : " through the proxy 127.0.0.1:1"));
  }

  /** Starts an HTTP proxy that leads to the server, and returns its address. */
  private String proxy(String status) throws IOException {
    ServerSocket door = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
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
      String head = "";
      while (!head.endsWith("\r\n\r\n")) {
        head += (char) in.readNBytes(1)[0];
      }
      asked.addAll(head.lines().toList());
      out.write(("HTTP/1.1 " + status + "\r\n\r\n").getBytes(UTF_8));
      far.connect(server.getAddress());
      start(() -> far.getInputStream().transferTo(out));
      return in.transferTo(far.getOutputStream());
    }
  }

  private static void start(Callable<Long> work) {
    Threads.daemon("proxy", new FutureTask<>(work));
  }
}
