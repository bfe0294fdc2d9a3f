package io.katib4j.tune.internal.cluster.kube;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Splitter;
import io.katib4j.internal.Log;
import io.katib4j.internal.Names;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.cluster.kube.Kubeconfig.Entry;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The {@code oidc} auth-provider, the only one that kubectl still has. */
final class Oidc {
  private static final int EARLY_SECONDS = 10;

  private final Entry config;
  private final Map<String, String> env;

  Oidc(Entry user, Map<String, String> env) {
    String name = user.fields().at("/auth-provider/name").asText();
    if (!name.equals("oidc")) {
      throw user.refused(
          "has the auth-provider "
              + Names.quote(name)
              + ", which kubectl no longer has either. Use an exec plugin, such as"
              + " gke-gcloud-auth-plugin or kubelogin.");
    }
    this.config =
        new Entry(user.kind(), user.name(), user.file(), user.fields().at("/auth-provider/config"));
    this.env = env;
  }

  /** Returns when to stop using an ID token, which is at once if it is no JWT. */
  static Instant expiry(String token) {
    List<String> parts = Splitter.on('.').splitToList(token);
    try {
      return parts.size() != 3
          ? Instant.MIN
          : Instant.ofEpochSecond(
              Json.MAPPER.readTree(Base64.getUrlDecoder().decode(parts.get(1))).path("exp").asLong()
                  - EARLY_SECONDS);
    } catch (IOException | IllegalArgumentException e) {
      return Instant.MIN;
    }
  }

  String token(Instant now) {
    if (now.isBefore(expiry(config.text("id-token")))) {
      return config.text("id-token");
    }
    if (!config.has("refresh-token")) {
      throw config.refused("has no valid id-token, and no refresh-token. Log in again.");
    }
    String issuer = config.text("idp-issuer-url").replaceAll("/$", "");
    JsonNode answer;
    try {
      String endpoint =
          send(HttpRequest.newBuilder(URI.create(issuer + "/.well-known/openid-configuration")))
              .path("token_endpoint")
              .asText();
      String form =
          "grant_type=refresh_token&refresh_token="
              + encoded("refresh-token")
              + "&client_id="
              + encoded("client-id");
      HttpRequest.Builder request =
          HttpRequest.newBuilder(URI.create(endpoint))
              .header("Content-Type", "application/x-www-form-urlencoded");
      if (!config.has("client-secret")) {
        answer = send(request.POST(HttpRequest.BodyPublishers.ofString(form)));
      } else {
        // Providers differ in where they take the secret.
        try {
          answer =
              send(
                  request
                      .copy()
                      .header(
                          "Authorization",
                          Credentials.basic(encoded("client-id") + ":" + encoded("client-secret")))
                      .POST(HttpRequest.BodyPublishers.ofString(form)));
        } catch (IOException e) {
          answer =
              send(
                  request.POST(
                      HttpRequest.BodyPublishers.ofString(
                          form + "&client_secret=" + encoded("client-secret"))));
        }
      }
      if (!answer.hasNonNull("id_token")) {
        throw new IOException("its answer has no id_token");
      }
    } catch (IOException | IllegalArgumentException e) {
      throw config.refused(
          "cannot refresh its id-token at "
              + issuer
              + ": "
              + requireNonNullElse(e.getMessage(), e)
              + ". Log in again.");
    }
    save(answer);
    return answer.path("id_token").asText();
  }

  private String encoded(String field) {
    return URLEncoder.encode(config.text(field), UTF_8);
  }

  private JsonNode send(HttpRequest.Builder request) throws IOException {
    Entry provider =
        new Entry(
            config.kind(),
            config.name(),
            config.file(),
            Json.object().put("server", request.build().uri().toString()));
    try (Route route = new Route(provider, env)) {
      HttpClient client =
          route
              .client()
              .sslContext(Tls.context(Tls.trust(config, "idp-certificate-authority"), null))
              .build();
      HttpResponse<String> response =
          client
              .sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
              .get(Route.TIMEOUT.toSeconds(), SECONDS);
      if (response.statusCode() != 200) {
        throw new IOException(
            "it answered "
                + response.statusCode()
                + " "
                + response.body().substring(0, Math.min(300, response.body().length())));
      }
      return Json.MAPPER.readTree(response.body());
    } catch (JsonProcessingException e) {
      throw new IOException("its answer is not JSON");
    } catch (ExecutionException | TimeoutException | InterruptedException e) {
      if (e instanceof InterruptedException) {
        Thread.currentThread().interrupt();
      }
      throw new IOException(requireNonNullElse(e.getCause(), e));
    }
  }

  /** A refresh token may work only once, so kubectl needs the new one. Nothing else is changed. */
  private void save(JsonNode answer) {
    try {
      Path file = config.file().toRealPath();
      String text = Files.readString(file);
      for (String field : List.of("id-token", "refresh-token")) {
        String value = answer.path(field.replace('-', '_')).asText("");
        if (config.has(field) && !value.isEmpty()) {
          text =
              text.replaceAll(
                  "("
                      + field
                      + "[\"']?\\s*:\\s*(?:[>|]-?\\s+)?[\"']?)"
                      + Pattern.quote(config.text(field))
                      + "(?![^\\s\"',}])",
                  "$1" + Matcher.quoteReplacement(value));
        }
      }
      Path next = Files.createTempFile(file.resolveSibling("."), "kubeconfig", null);
      try {
        Files.move(Files.writeString(next, text), file, ATOMIC_MOVE);
      } finally {
        Files.deleteIfExists(next);
      }
    } catch (IOException e) {
      Log.warn(
          "The new tokens of "
              + config
              + " cannot be saved: "
              + e
              + ". You may have to log in again when they expire.");
    }
  }
}
