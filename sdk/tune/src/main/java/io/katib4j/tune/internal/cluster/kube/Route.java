package io.katib4j.tune.internal.cluster.kube;

import com.google.common.base.Splitter;
import com.google.common.net.InetAddresses;
import com.google.common.primitives.Ints;
import io.katib4j.tune.internal.cluster.kube.Kubeconfig.Entry;
import java.io.IOException;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProxySelector;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.http.HttpClient;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The way to a server: its address, the name on its certificate, and any proxy. */
final class Route implements AutoCloseable {
  static final Duration TIMEOUT = Duration.ofSeconds(15);

  final URI server;
  private final URI named;
  private final @Nullable URI proxy;
  private final @Nullable Detour detour;

  Route(Entry cluster, Map<String, String> env) {
    boolean secure =
        cluster.has("certificate-authority")
            || cluster.has("certificate-authority-data")
            || cluster.fields().path("insecure-skip-tls-verify").asBoolean();
    server =
        url(
            cluster,
            "server",
            cluster.text("server"),
            secure ? "https" : "http",
            List.of("https", "http"));
    String name = isTls() ? cluster.text("tls-server-name") : "";
    named =
        name.isEmpty()
            ? server
            : url(
                cluster,
                "tls-server-name",
                (name.contains(":") ? "[" + name + "]" : name)
                    + ":"
                    + port(server)
                    + server.getRawPath(),
                "https",
                List.of("https"));
    String variable = isTls() ? "HTTPS_PROXY" : "HTTP_PROXY";
    String given =
        cluster.has("proxy-url")
            ? cluster.text("proxy-url")
            : isExempt(server, variable(env, "NO_PROXY")) ? "" : variable(env, variable);
    String source = cluster.has("proxy-url") ? "proxy-url" : "proxy from " + variable;
    proxy =
        given.isEmpty()
            ? null
            : url(cluster, source, given, "http", List.of("http", "https", "socks5", "socks5h"));
    if (proxy != null && proxy.getScheme().startsWith("socks") && proxy.getUserInfo() != null) {
      throw cluster.refused(
          "has a SOCKS "
              + source
              + " with a password, which Katib4j cannot send. Use one without, such as that of ssh"
              + " -D.");
    }
    boolean plain =
        proxy == null || (proxy.getScheme().equals("http") && proxy.getUserInfo() == null);
    try {
      detour = plain && named.equals(server) ? null : new Detour(server, proxy);
    } catch (IOException e) {
      throw cluster.refused("needs a port on the loopback address, and got none: " + e + ".");
    }
  }

  boolean isTls() {
    return server.getScheme().equals("https");
  }

  /** Returns what requests are addressed to, which has the name that the certificate must bear. */
  String address() {
    return named.toString();
  }

  HttpClient.Builder client() {
    // The JDK's HTTP/2 client can hang on a connection that the API server has closed.
    HttpClient.Builder client =
        HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .connectTimeout(TIMEOUT)
            .followRedirects(HttpClient.Redirect.NORMAL);
    if (detour != null) {
      client.proxy(ProxySelector.of(detour.address()));
    } else if (proxy != null) {
      client.proxy(
          ProxySelector.of(InetSocketAddress.createUnresolved(proxy.getHost(), port(proxy))));
    }
    return client;
  }

  /** Names the way for a message, without the proxy's password. */
  String describe() {
    String trouble = detour == null ? "" : detour.trouble();
    return server
        + (proxy == null ? "" : " through the proxy " + proxy.getHost() + ":" + port(proxy))
        + (trouble.isEmpty() ? "" : " (" + trouble + ")");
  }

  @Override
  public void close() {
    if (detour != null) {
      detour.close();
    }
  }

  static int port(URI url) {
    return url.getPort() >= 0
        ? url.getPort()
        : switch (url.getScheme()) {
          case "https" -> 443;
          case "http" -> 80;
          default -> 1080;
        };
  }

  /** Applies Go's rules for {@code NO_PROXY}: names with their subdomains, addresses and ranges. */
  static boolean isExempt(URI server, String noProxy) {
    String host = server.getHost().replaceAll("[\\[\\]]", "").toLowerCase(Locale.ROOT);
    InetAddress ip = InetAddresses.isInetAddress(host) ? InetAddresses.forString(host) : null;
    if (host.equals("localhost") || (ip != null && ip.isLoopbackAddress())) {
      return true;
    }
    for (String rule :
        Splitter.on(',').trimResults().omitEmptyStrings().split(noProxy.toLowerCase(Locale.ROOT))) {
      String name =
          (InetAddresses.isInetAddress(rule)
                  ? rule
                  : rule.replaceFirst(":" + port(server) + "$", ""))
              .replaceAll("[\\[\\]]|^\\*(?=\\.)", "");
      if (name.equals("*")
          || (ip != null
              ? isIn(ip, name)
              : host.equals(name) || host.endsWith(name.startsWith(".") ? name : "." + name))) {
        return true;
      }
    }
    return false;
  }

  private static boolean isIn(InetAddress ip, String range) {
    List<String> parts = Splitter.on('/').splitToList(range);
    int size = ip.getAddress().length * 8;
    Integer bits = parts.size() == 1 ? Integer.valueOf(size) : Ints.tryParse(parts.get(1));
    if (bits == null || !InetAddresses.isInetAddress(parts.get(0))) {
      return false;
    }
    byte[] base = InetAddresses.forString(parts.get(0)).getAddress();
    return base.length * 8 == size
        && new BigInteger(1, base).xor(new BigInteger(1, ip.getAddress())).bitLength()
            <= size - bits;
  }

  private static String variable(Map<String, String> env, String name) {
    String upper = env.getOrDefault(name, "");
    return upper.isEmpty() ? env.getOrDefault(name.toLowerCase(Locale.ROOT), "") : upper;
  }

  private static URI url(
      Entry cluster, String field, String text, String usual, List<String> schemes) {
    String problem =
        "has a "
            + field
            + " that is not a URL with a valid host name and one of the schemes "
            + schemes
            + ". Correct it.";
    try {
      URI url = new URI(text.contains("://") ? text : usual + "://" + text);
      if (url.getHost() == null
          || url.getScheme() == null
          || url.getPort() > 65_535
          || !schemes.contains(url.getScheme())) {
        throw cluster.refused(problem);
      }
      return url;
    } catch (URISyntaxException e) {
      throw cluster.refused(problem);
    }
  }
}
