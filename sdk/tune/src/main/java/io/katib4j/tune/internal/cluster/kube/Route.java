package io.katib4j.tune.internal.cluster.kube;

import static com.google.common.base.Strings.isNullOrEmpty;
import static com.google.common.base.Strings.nullToEmpty;

import com.google.common.base.Splitter;
import com.google.common.net.InetAddresses;
import io.fabric8.kubernetes.api.model.Cluster;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.http.BasicBuilder;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.fabric8.kubernetes.client.http.Interceptor;
import io.fabric8.kubernetes.client.jdkhttp.JdkHttpClientFactory;
import io.fabric8.kubernetes.client.utils.BackwardsCompatibilityInterceptor;
import io.fabric8.kubernetes.client.utils.IpAddressMatcher;
import io.fabric8.kubernetes.client.utils.TokenRefreshInterceptor;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The way to a server: its address, and any proxy. */
final class Route {
  static final int TIMEOUT_MILLIS = 15_000;

  private static final String TUNNELING = "jdk.http.auth.tunneling.disabledSchemes";

  final URI server;
  private final @Nullable URI proxy;

  Route(String where, Cluster cluster, Map<String, String> env) {
    URI url = url(nullToEmpty(cluster.getServer()), "https?");
    if (url == null) {
      throw Logins.refused(
          where, "has a server that is not an https:// URL with a valid host name. Correct it.");
    }
    server = url;
    if (isTls()
        && !List.of("", server.getHost()).contains(nullToEmpty(cluster.getTlsServerName()))) {
      throw Logins.refused(
          where,
          "has a tls-server-name, which Katib4j cannot ask for. Remove it, and give as the server a"
              + " name or address that is on its certificate.");
    }
    String variable = isTls() ? "HTTPS_PROXY" : "HTTP_PROXY";
    boolean own = !isNullOrEmpty(cluster.getProxyUrl());
    String given =
        own
            ? cluster.getProxyUrl()
            : isExempt(variable(env, "NO_PROXY")) ? "" : variable(env, variable);
    String source = own ? "has a proxy-url" : "has a proxy from " + variable;
    proxy = url(given.contains("://") ? given : "http://" + given, "http");
    if (proxy == null && !given.isEmpty()) {
      throw Logins.refused(
          where,
          source + " that is not an http:// URL. Give one: SOCKS and https proxies do not work.");
    }
    if (proxy != null
        && proxy.getUserInfo() != null
        && isTls()
        && System.getProperty(TUNNELING, "basic").toLowerCase(Locale.ROOT).contains("basic")) {
      throw Logins.refused(
          where,
          source + " with a password, which Java holds back. Start Java with -D" + TUNNELING + "=");
    }
  }

  boolean isTls() {
    return server.getScheme().equals("https");
  }

  /** Returns settings with no credentials, and none from fabric8's properties and variables. */
  Config config() {
    Config config = Config.empty();
    config.setMasterUrl(server.toString().replaceAll("/*$", ""));
    config.setConnectionTimeout(TIMEOUT_MILLIS);
    config.setRequestTimeout(TIMEOUT_MILLIS);
    // The JDK's HTTP/2 client can hang on a connection that the API server has closed.
    config.setHttp2Disable(true);
    if (proxy != null) {
      config.setHttpProxy("http://" + proxy.getRawAuthority() + (proxy.getPort() < 0 ? ":80" : ""));
      config.setHttpsProxy(config.getHttpProxy());
    }
    return config;
  }

  /** Starts a client that logs no headers, and follows no redirect from https to http. */
  static HttpClient.Builder client(Config config) {
    JdkHttpClientFactory jdk =
        new JdkHttpClientFactory() {
          @Override
          protected void additionalConfig(java.net.http.HttpClient.Builder builder) {
            builder.followRedirects(java.net.http.HttpClient.Redirect.NORMAL);
          }
        };
    return PacedSockets.factory(jdk)
        .newBuilder(config)
        .addOrReplaceInterceptor("proxy", new ProxyRefusal())
        .addOrReplaceInterceptor("HttpLogging", null)
        .addOrReplaceInterceptor(BackwardsCompatibilityInterceptor.NAME, null)
        .addOrReplaceInterceptor(TokenRefreshInterceptor.NAME, null);
  }

  /** Names the way for a message, without the proxy's password. */
  String describe() {
    return server
        + (proxy == null ? "" : " through the proxy " + proxy.getAuthority().replaceAll(".*@", ""));
  }

  /** Applies Go's rules for {@code NO_PROXY}. fabric8's throw at a star or a space. */
  private boolean isExempt(String noProxy) {
    String host = server.getHost().replaceAll("[\\[\\]]", "").toLowerCase(Locale.ROOT);
    int port = server.getPort() >= 0 ? server.getPort() : isTls() ? 443 : 80;
    return host.equals("localhost")
        || Splitter.on(',')
            .trimResults()
            .omitEmptyStrings()
            .splitToStream("127.0.0.0/8,::1," + noProxy.toLowerCase(Locale.ROOT))
            .map(rule -> rule.replaceAll(":" + port + "$|[\\[\\]]|^\\*(?=\\.)", ""))
            .anyMatch(rule -> rule.equals("*") || covers(rule, host));
  }

  private static boolean covers(String rule, String host) {
    return InetAddresses.isInetAddress(host)
        ? InetAddresses.isInetAddress(rule.replaceFirst("/\\d{1,3}$", ""))
            && new IpAddressMatcher(rule).matches(host)
        : host.equals(rule) || host.endsWith(rule.startsWith(".") ? rule : "." + rule);
  }

  private static String variable(Map<String, String> env, String name) {
    String upper = env.getOrDefault(name, "");
    return upper.isEmpty() ? env.getOrDefault(name.toLowerCase(Locale.ROOT), "") : upper;
  }

  private static @Nullable URI url(String text, String scheme) {
    try {
      URI url = new URI(text);
      return text.matches(scheme + "://.*") && url.getHost() != null && url.getPort() <= 65_535
          ? url
          : null;
    } catch (URISyntaxException e) {
      return null;
    }
  }

  /** A refused tunnel has no body, which fabric8 meets with a NullPointerException. */
  private static final class ProxyRefusal implements Interceptor {
    @Override
    public CompletableFuture<Boolean> afterFailure(
        BasicBuilder builder, HttpResponse<?> response, RequestTags tags) {
      return response.code() == 407
          ? CompletableFuture.failedFuture(
              new IOException("the proxy answered 407. Put the right user and password in its URL"))
          : CompletableFuture.completedFuture(false);
    }
  }
}
