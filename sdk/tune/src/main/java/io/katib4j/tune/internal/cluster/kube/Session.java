package io.katib4j.tune.internal.cluster.kube;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.common.net.PercentEscaper;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.http.BasicBuilder;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.fabric8.kubernetes.client.http.Interceptor;
import io.fabric8.kubernetes.client.utils.TokenRefreshInterceptor;
import io.katib4j.KatibException;
import io.katib4j.internal.Clock;
import io.katib4j.internal.Names;
import io.katib4j.tune.internal.cluster.kube.Credentials.Proof;
import io.katib4j.tune.internal.cluster.kube.Kubeconfig.Entry;
import io.katib4j.tune.internal.cluster.kube.Logins.Target;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.TrustManager;
import org.jspecify.annotations.Nullable;

/** A connection to an API server as one user. fabric8 is told nothing of the login. */
final class Session implements AutoCloseable {
  private static final int TIMEOUT_SECONDS = 45;
  private static final String AUTHORIZATION = "Authorization";

  final Route route;
  final KubernetesClient client;
  private final Entry user;
  private final List<Map.Entry<String, String>> impersonation;
  private final TrustManager @Nullable [] trust;
  private final Credentials credentials;
  private final HttpClient unsigned;
  private final ExecutorService threads = Executors.newCachedThreadPool(Session::thread);
  private volatile Link link;

  /** A client, and the proof whose certificate it shows. */
  private record Link(Proof proof, java.net.http.HttpClient client) {}

  Session(Logins logins, Clock clock) {
    Target target = logins.find();
    user = target.user();
    impersonation = impersonation(user);
    route = new Route(target.cluster(), logins.env());
    try {
      trust = route.isTls() ? Tls.trust(target.cluster(), "certificate-authority") : null;
      credentials = new Credentials(logins, target, route, clock);
      link = link(credentials.get());
    } catch (RuntimeException e) {
      route.close();
      throw e;
    }
    Config config = Config.empty();
    config.setMasterUrl(route.address().replaceAll("/*$", "") + "/");
    config.setNamespace(target.namespace());
    config.setRequestTimeout((int) Route.TIMEOUT.toMillis());
    config.setRequestRetryBackoffLimit(3);
    config.setWatchReconnectInterval(250);
    client =
        new KubernetesClientBuilder()
            .withConfig(config)
            .withHttpClientFactory(PacedSockets.factory(Transport.factory(() -> link.client())))
            .withHttpClientBuilderConsumer(
                http -> http.addOrReplaceInterceptor(TokenRefreshInterceptor.NAME, new Signer()))
            .build();
    unsigned =
        client
            .getHttpClient()
            .newBuilder()
            .addOrReplaceInterceptor(TokenRefreshInterceptor.NAME, null)
            .build();
  }

  static Thread daemon(Runnable work) {
    Thread thread = thread(work);
    thread.start();
    return thread;
  }

  /**
   * Sends a request, and once more if a 401 leads to other credentials. A plugin's time does not
   * count against the request's.
   *
   * @throws KatibException if there are no credentials to be had
   */
  HttpResponse<byte[]> send(HttpRequest.Builder request)
      throws ExecutionException, InterruptedException, TimeoutException {
    impersonate(request);
    Proof proof = proof();
    HttpResponse<byte[]> response = send(request, proof);
    return response.code() == 401 && credentials.renew(proof) ? send(request, proof()) : response;
  }

  private HttpResponse<byte[]> send(HttpRequest.Builder request, Proof proof)
      throws ExecutionException, InterruptedException, TimeoutException {
    sign(request, proof);
    return unsigned.sendAsync(request.build(), byte[].class).get(TIMEOUT_SECONDS, SECONDS);
  }

  /** Returns credentials that have not expired, and has new connections show their certificate. */
  synchronized Proof proof() {
    Proof proof = credentials.get();
    link =
        proof.certificate().equals(link.proof().certificate())
            ? new Link(proof, link.client())
            : link(proof);
    return proof;
  }

  @Override
  public void close() {
    client.close();
    threads.shutdownNow();
    route.close();
  }

  private Link link(Proof proof) {
    return new Link(
        proof,
        route
            .client()
            .executor(threads)
            .sslContext(Tls.context(trust, Tls.keys(user, proof)))
            .build());
  }

  private void impersonate(BasicBuilder request) {
    impersonation.forEach(header -> request.header(header.getKey(), header.getValue()));
  }

  private static void sign(BasicBuilder request, Proof proof) {
    if (!proof.authorization().isEmpty()) {
      request.setHeader(AUTHORIZATION, proof.authorization());
    }
  }

  private static List<Map.Entry<String, String>> impersonation(Entry user) {
    List<Map.Entry<String, String>> headers = new ArrayList<>();
    if (user.has("as-uid")) {
      headers.add(Map.entry("Impersonate-Uid", user.text("as-uid")));
    }
    user.fields()
        .path("as-groups")
        .forEach(group -> headers.add(Map.entry("Impersonate-Group", group.asText())));
    PercentEscaper escaper = new PercentEscaper("-._~", false);
    user.fields()
        .path("as-user-extra")
        .forEachEntry(
            (key, values) ->
                values.forEach(
                    value ->
                        headers.add(
                            Map.entry(
                                "Impersonate-Extra-" + escaper.escape(key), value.asText()))));
    if (user.has("as")) {
      headers.add(Map.entry("Impersonate-User", user.text("as")));
    } else if (!headers.isEmpty()) {
      throw user.refused(
          "has as-groups, as-uid or as-user-extra without as. Add the user to act as.");
    }
    for (String field : List.of("as-groups", "as-user-extra")) {
      if (user.has(field)) {
        throw user.refused("has a single value in " + field + ". Write a list.");
      }
    }
    for (Map.Entry<String, String> header : headers) {
      // The JDK would send a question mark, and so another name.
      if (!header.getValue().matches("[ -~]*")) {
        throw user.refused(
            "acts as "
                + Names.quote(header.getValue())
                + ", and Java can send only ASCII there. Log in as that user directly.");
      }
    }
    return headers;
  }

  private static Thread thread(Runnable work) {
    Thread thread = new Thread(work, "katib4j-kube");
    thread.setDaemon(true);
    return thread;
  }

  /**
   * Signs fabric8's own calls: watches, logs, exec and port-forwards. It would lose an exception on
   * its threads, so a failed login is left to end in a 401, which {@link Kube} explains.
   */
  private final class Signer implements Interceptor {
    @Override
    public void before(BasicBuilder builder, HttpRequest request, RequestTags tags) {
      impersonate(builder);
      try {
        sign(builder, proof());
      } catch (KatibException e) {
        sign(builder, link.proof());
      }
    }

    @Override
    public CompletableFuture<Boolean> afterFailure(
        BasicBuilder builder, HttpResponse<?> response, RequestTags tags) {
      if (response.code() != 401) {
        return CompletableFuture.completedFuture(false);
      }
      Proof sent =
          new Proof(
              requireNonNullElse(response.request().header(AUTHORIZATION), ""),
              link.proof().certificate(),
              "",
              Instant.MAX);
      return CompletableFuture.supplyAsync(
              () -> {
                boolean renewed = credentials.renew(sent);
                sign(builder, proof());
                return renewed;
              },
              threads)
          .exceptionally(failure -> false);
    }
  }
}
