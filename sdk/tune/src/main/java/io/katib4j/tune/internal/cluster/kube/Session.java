package io.katib4j.tune.internal.cluster.kube;

import static com.google.common.base.Strings.isNullOrEmpty;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.common.net.PercentEscaper;
import com.google.common.reflect.Reflection;
import io.fabric8.kubernetes.api.model.AuthInfo;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.http.BasicBuilder;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.fabric8.kubernetes.client.http.Interceptor;
import io.fabric8.kubernetes.client.impl.KubernetesClientImpl;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.katib4j.KatibException;
import io.katib4j.internal.Clock;
import io.katib4j.internal.Threads;
import io.katib4j.tune.internal.cluster.kube.Credentials.Proof;
import io.katib4j.tune.internal.cluster.kube.Logins.Target;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.TrustManager;
import org.jspecify.annotations.Nullable;

/** A connection to an API server as one user. */
final class Session implements AutoCloseable {
  private static final int TIMEOUT_SECONDS = 45;
  private static final String AUTHORIZATION = "Authorization";

  final Route route;
  final KubernetesClient client;
  private final Target target;
  private final Config config;
  private final TrustManager @Nullable [] trust;
  private final Credentials credentials;
  private final List<HttpClient> opened = new CopyOnWriteArrayList<>();
  private volatile Link link;
  private volatile boolean closed;

  /** A proof, and two views of a client that shows its certificate. */
  private record Link(Proof proof, HttpClient unsigned, HttpClient signed) {}

  Session(Logins logins, Clock clock) {
    target = logins.find();
    route = target.route();
    config = route.config();
    config.setNamespace(target.config().getNamespace());
    config.setRequestRetryBackoffLimit(3);
    config.setWatchReconnectInterval(250);
    impersonate(target, config);
    trust = route.isTls() ? Tls.trust(target) : null;
    credentials = new Credentials(logins, target, clock);
    link = link(credentials.get());
    HttpClient http =
        Reflection.newProxy(
            HttpClient.class, (self, method, arguments) -> forward(method, arguments));
    client = new KubernetesClientImpl(http, config, null, new KubernetesSerialization());
  }

  /**
   * Sends a request, and once more if a 401 leads to other credentials. A plugin's time does not
   * count against the request's.
   *
   * @throws KatibException if there are no credentials to be had
   */
  HttpResponse<byte[]> send(HttpRequest.Builder request)
      throws ExecutionException, InterruptedException, TimeoutException {
    Proof proof = proof();
    HttpResponse<byte[]> response = send(request, proof);
    return response.code() == 401 && credentials.renew(proof) ? send(request, proof()) : response;
  }

  private HttpResponse<byte[]> send(HttpRequest.Builder request, Proof proof)
      throws ExecutionException, InterruptedException, TimeoutException {
    sign(request, proof);
    return link.unsigned().sendAsync(request.build(), byte[].class).get(TIMEOUT_SECONDS, SECONDS);
  }

  /** Returns credentials that have not expired, and has new connections show their certificate. */
  synchronized Proof proof() {
    Proof proof = credentials.get();
    link =
        proof.certificate().equals(link.proof().certificate())
            ? new Link(proof, link.unsigned(), link.signed())
            : link(proof);
    return proof;
  }

  boolean isClosed() {
    return closed;
  }

  @Override
  public void close() {
    closed = true;
    client.close();
    opened.forEach(HttpClient::close);
  }

  /** A new certificate needs a new client, as pooled connections keep the old identity. */
  private Link link(Proof proof) {
    HttpClient http = Route.client(config).sslContext(Tls.keys(target, proof), trust).build();
    opened.add(http);
    return new Link(
        proof,
        http,
        http.newBuilder()
            .addOrReplaceInterceptor("signer", new Signer(proof.certificate()))
            .build());
  }

  /** fabric8 would lose an exception, so a failed login ends in a 401, which Kube explains. */
  private Link current() {
    try {
      proof();
    } catch (KatibException e) {
      // The last proof stands.
    }
    return link;
  }

  /** Lets watches and other calls that fabric8 holds follow a change of client. */
  private @Nullable Object forward(Method method, @Nullable Object[] arguments) throws Throwable {
    boolean dials = method.getName().matches("sendAsync|consumeBytes|newWebSocketBuilder");
    try {
      return method.invoke((dials ? current() : link).signed(), arguments);
    } catch (InvocationTargetException e) {
      throw requireNonNullElse(e.getCause(), e);
    }
  }

  private static void sign(BasicBuilder request, Proof proof) {
    if (!proof.authorization().isEmpty()) {
      request.setHeader(AUTHORIZATION, proof.authorization());
    }
  }

  /** fabric8 can act as another user, but does not read that from a kubeconfig. */
  private static void impersonate(Target target, Config config) {
    AuthInfo user = target.user();
    List<String> groups = requireNonNullElse(user.getAsGroups(), List.of());
    Map<String, List<String>> extras = new HashMap<>();
    if (user.getAsUserExtra() != null) {
      PercentEscaper escaper = new PercentEscaper("-._~", false);
      user.getAsUserExtra().forEach((key, values) -> extras.put(escaper.escape(key), values));
    }
    if (isNullOrEmpty(user.getAs())
        && !(groups.isEmpty() && extras.isEmpty() && isNullOrEmpty(user.getAsUid()))) {
      throw target.refused(
          "has as-groups, as-uid or as-user-extra without as. Add the user to act as.");
    }
    // The JDK would send a question mark, and so another name.
    if (!(user.getAs() + user.getAsUid() + groups + extras).matches("[ -~]*")) {
      throw target.refused(
          "has other characters in its as fields, where Java can send only ASCII. Log in as that"
              + " user directly.");
    }
    config.setImpersonateUsername(user.getAs());
    config.setImpersonateGroups(groups.toArray(String[]::new));
    config.setImpersonateExtras(extras);
    if (!isNullOrEmpty(user.getAsUid())) {
      config.setCustomHeaders(Map.of("Impersonate-Uid", user.getAsUid()));
    }
  }

  /**
   * Signs fabric8's own calls: watches, logs, exec and port-forwards. Its own signer would run
   * plugins itself, and read its system properties.
   */
  private final class Signer implements Interceptor {
    private final String certificate;

    Signer(String certificate) {
      this.certificate = certificate;
    }

    @Override
    public void before(BasicBuilder builder, HttpRequest request, RequestTags tags) {
      sign(builder, current().proof());
    }

    @Override
    public CompletableFuture<Boolean> afterFailure(
        BasicBuilder builder, HttpResponse<?> response, RequestTags tags) {
      if (response.code() != 401) {
        return CompletableFuture.completedFuture(false);
      }
      String header = requireNonNullElse(response.request().header(AUTHORIZATION), "");
      Proof sent = new Proof(header, certificate, "", Instant.MAX);
      return CompletableFuture.supplyAsync(
              () -> {
                boolean renewed = credentials.renew(sent);
                sign(builder, proof());
                return renewed;
              },
              work -> Threads.daemon("katib4j-kube", work))
          .exceptionally(failure -> false);
    }
  }
}
