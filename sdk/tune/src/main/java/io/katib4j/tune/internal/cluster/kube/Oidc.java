package io.katib4j.tune.internal.cluster.kube;

import static com.google.common.base.Strings.isNullOrEmpty;
import static com.google.common.base.Strings.nullToEmpty;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.common.base.Throwables;
import io.fabric8.kubernetes.api.model.AuthProviderConfig;
import io.fabric8.kubernetes.api.model.Cluster;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.http.BasicBuilder;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.fabric8.kubernetes.client.http.Interceptor;
import io.fabric8.kubernetes.client.utils.OpenIDConnectionUtils;
import io.katib4j.internal.Log;
import io.katib4j.internal.Names;
import io.katib4j.tune.internal.cluster.kube.Logins.Target;
import java.nio.file.Files;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;

/** Has fabric8 refresh an {@code oidc} auth-provider's token, and turns its silence into errors. */
final class Oidc implements Interceptor {
  private static final String ID = "id-token";
  private static final String REFRESH = "refresh-token";
  private static final String AUTHORITY = "idp-certificate-authority";

  private Oidc() {}

  static String token(Target target, Map<String, String> env) {
    AuthProviderConfig provider = target.user().getAuthProvider();
    if (!"oidc".equals(provider.getName())) {
      throw target.refused(
          "has the auth-provider %s, which kubectl no longer has either. Use an exec plugin, such as gke-gcloud-auth-plugin or kubelogin."
              .formatted(Names.quote(nullToEmpty(provider.getName()))));
    }
    Map<String, String> fields = requireNonNullElse(provider.getConfig(), Map.of());
    if (OpenIDConnectionUtils.idTokenExpired(target.config())
        && !isNullOrEmpty(fields.get(REFRESH))) {
      return refresh(target, new HashMap<>(fields), env);
    }
    if (isNullOrEmpty(fields.get(ID))) {
      throw target.refused("has no id-token, and no refresh-token. Log in again.");
    }
    return nullToEmpty(fields.get(ID));
  }

  /** Works on a copy, as fabric8 would erase from the file a token that the answer lacks. */
  private static String refresh(Target target, Map<String, String> copy, Map<String, String> env) {
    String old = copy.get(REFRESH);
    String pem = target.read(AUTHORITY, copy.get(AUTHORITY + "-data"), copy.get(AUTHORITY));
    copy.put(AUTHORITY + "-data", Base64.getEncoder().encodeToString(pem.getBytes(UTF_8)));
    copy.remove(ID);
    Cluster issuer = new Cluster();
    issuer.setServer(copy.get("idp-issuer-url"));
    Route route = new Route("the idp-issuer-url in " + target, issuer, env);
    Config config = route.config();
    config.setRequestRetryBackoffLimit(0);
    config.setAuthProvider(new AuthProviderConfig(copy, "oidc"));
    String problem = "its answers hold no id_token";
    try {
      OpenIDConnectionUtils.resolveOIDCTokenFromAuthConfig(
              config, copy, Route.client(config).addOrReplaceInterceptor("oidc", new Oidc()))
          .get(2L * Route.TIMEOUT_MILLIS, MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      problem = "the wait was interrupted";
    } catch (ExecutionException | TimeoutException | RuntimeException e) {
      Throwable cause = Throwables.getRootCause(e);
      problem = requireNonNullElse(cause.getMessage(), cause.toString());
    }
    String id = nullToEmpty(copy.get(ID));
    if (id.isEmpty()) {
      throw target.refused(
          "cannot refresh its id-token at %s: %s. Log in again, or use the exec plugin kubelogin."
              .formatted(route.describe(), problem));
    }
    OpenIDConnectionUtils.OAuthToken tokens = new OpenIDConnectionUtils.OAuthToken();
    tokens.setIdToken(id);
    tokens.setRefreshToken(isNullOrEmpty(copy.get(REFRESH)) ? old : copy.get(REFRESH));
    OpenIDConnectionUtils.persistOAuthToken(target.config(), tokens, null);
    if (!Files.isWritable(target.config().getFileWithAuthInfo().toPath())) {
      Log.warn("The new tokens of " + target + " cannot be saved. Make the file writable.");
    }
    return id;
  }

  @Override
  public void before(BasicBuilder builder, HttpRequest request, RequestTags tags) {
    if (!"https".equals(request.uri().getScheme())) {
      throw new IllegalStateException(request.uri() + " is not an https:// address");
    }
  }

  @Override
  public CompletableFuture<Boolean> afterFailure(
      BasicBuilder builder, HttpResponse<?> response, RequestTags tags) {
    return CompletableFuture.failedFuture(
        new IllegalStateException("it answered " + response.code()));
  }
}
