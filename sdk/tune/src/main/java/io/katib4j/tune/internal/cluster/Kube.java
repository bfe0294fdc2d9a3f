package io.katib4j.tune.internal.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.Status;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.PodResource;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.spec.KatibRules;
import java.net.URLEncoder;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * One namespace of the Kubernetes API, as JSON trees, so that no field is lost on the way. Every
 * failure is a {@link KubeException}.
 */
final class Kube implements AutoCloseable {

  static final String EXPERIMENT_LABEL = "katib.kubeflow.org/experiment";

  private static final int PAGE = 200;
  private static final int TIMEOUT_SECONDS = 45;

  /** The kinds that we use. */
  enum Kind {
    EXPERIMENTS(KatibRules.API_VERSION),
    TRIALS(KatibRules.API_VERSION),
    SUGGESTIONS(KatibRules.API_VERSION),
    PODS("v1"),
    SERVICES("v1"),
    EVENTS("v1"),
    PERSISTENTVOLUMECLAIMS("v1");

    final String version;

    Kind(String version) {
      this.version = version;
    }

    String plural() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  final KubernetesClient client;
  final String namespace;

  Kube(ClusterSettings.Login login) {
    client =
        new KubernetesClientBuilder()
            .withConfig(Logins.resolve(login))
            .withHttpClientFactory(PacedSockets.factory())
            .build();
    namespace = client.getNamespace();
  }

  private Kube(KubernetesClient client, String namespace) {
    this.client = client;
    this.namespace = namespace;
  }

  static String nameOf(JsonNode object) {
    return object.at("/metadata/name").asText();
  }

  /** Returns a condition of an object's status if it is true, and otherwise a missing node. */
  static JsonNode condition(JsonNode object, String type) {
    return condition(object, type, "True");
  }

  static JsonNode condition(JsonNode object, String type, String status) {
    return object
        .at("/status/conditions")
        .valueStream()
        .filter(
            each ->
                each.path("type").asText().equals(type)
                    && each.path("status").asText().equals(status))
        .findFirst()
        .orElse(Json.MAPPER.missingNode());
  }

  static boolean is(JsonNode object, String type) {
    return !condition(object, type).isMissingNode();
  }

  /** Returns a time in milliseconds, or 0 if there is none. */
  static long millis(JsonNode time) {
    return time.isTextual() ? Instant.parse(time.asText()).toEpochMilli() : 0;
  }

  /** Returns a view of another namespace, which shares this one's connection. */
  Kube in(String other) {
    return new Kube(client, other);
  }

  /** Returns whether this process is a pod of the cluster that it talks to. */
  boolean isInside() {
    String host = System.getenv("KUBERNETES_SERVICE_HOST");
    return host != null && client.getMasterUrl().getHost().replaceAll("[\\[\\]]", "").equals(host);
  }

  PodResource pod(String name) {
    return client.pods().inNamespace(namespace).withName(name);
  }

  /** Returns an object, or a missing node if there is none of that name. */
  JsonNode get(Kind kind, String name) {
    try {
      return json("get", kind, "GET", "/" + name, null);
    } catch (KubeException e) {
      if (e.isMissingObject()) {
        return Json.MAPPER.missingNode();
      }
      throw e;
    }
  }

  /**
   * Lists objects a page at a time.
   *
   * @param filter a label or field selector as a query parameter, or empty
   */
  List<JsonNode> list(Kind kind, String filter) {
    List<JsonNode> items = new ArrayList<>();
    String next = "";
    do {
      JsonNode page =
          json(
              "list",
              kind,
              "GET",
              "?limit=" + PAGE + "&" + filter + "&continue=" + URLEncoder.encode(next, UTF_8),
              null);
      page.path("items").forEach(items::add);
      next = page.at("/metadata/continue").asText();
    } while (!next.isEmpty());
    return items;
  }

  static String labelled(String selector) {
    return "labelSelector=" + URLEncoder.encode(selector, UTF_8);
  }

  JsonNode create(Kind kind, JsonNode object, boolean dryRun) {
    return json("create", kind, "POST", dryRun ? "?dryRun=All" : "", object);
  }

  void patch(Kind kind, String name, JsonNode patch) {
    json("patch", kind, "PATCH", "/" + name, patch);
  }

  void delete(Kind kind, String name) {
    try {
      json("delete", kind, "DELETE", "/" + name, null);
    } catch (KubeException e) {
      if (!e.isMissingObject()) {
        throw e;
      }
    }
  }

  /** Returns a container's log: all of it, or only its last {@code lines} if that is above 0. */
  String log(String pod, String container, int lines) {
    String query =
        "/log?limitBytes="
            + (64 << 20)
            + "&container="
            + container
            + (lines > 0 ? "&tailLines=" + lines : "");
    return call("read the log of", Kind.PODS, "GET", "/" + pod + query, null);
  }

  /** Returns the end of a log for a diagnosis, which goes on without it if it cannot be had. */
  String logTail(String pod, String container) {
    try {
      return log(pod, container, 60);
    } catch (KubeException e) {
      return "";
    }
  }

  /** Explains a failure of fabric8's own calls as it would one of ours. */
  KubeException failure(String verb, Kind kind, KubernetesClientException e) {
    Status status = e.getStatus();
    return KubeException.of(
        this,
        verb,
        kind,
        Math.max(0, e.getCode()),
        status != null ? Json.tree(status) : Json.object().put("message", e.getMessage()),
        e);
  }

  @Override
  public void close() {
    client.close();
  }

  private JsonNode json(
      String verb, Kind kind, String method, String rest, @Nullable JsonNode body) {
    try {
      return Json.MAPPER.readTree(call(verb, kind, method, rest, body));
    } catch (JsonProcessingException e) {
      throw KubeException.of(
          this, verb, kind, 0, Json.object().put("message", "its answer is not JSON"), e);
    }
  }

  private String call(String verb, Kind kind, String method, String rest, @Nullable JsonNode body) {
    String api = (kind.version.contains("/") ? "/apis/" : "/api/") + kind.version;
    HttpRequest.Builder request =
        client
            .getHttpClient()
            .newHttpRequestBuilder()
            .uri(
                client.getMasterUrl().toString().replaceAll("/$", "")
                    + api
                    + "/namespaces/"
                    + namespace
                    + "/"
                    + kind.plural()
                    + rest)
            .timeout(client.getConfiguration().getRequestTimeout(), MILLISECONDS);
    if (!method.equals("GET")) {
      request.method(
          method,
          method.equals("PATCH") ? "application/merge-patch+json" : "application/json",
          body == null ? "{}" : body.toString());
    }
    HttpResponse<byte[]> response;
    try {
      response =
          client
              .getHttpClient()
              .sendAsync(request.build(), byte[].class)
              .get(TIMEOUT_SECONDS, SECONDS);
    } catch (ExecutionException | TimeoutException | InterruptedException e) {
      if (e instanceof InterruptedException) {
        Thread.currentThread().interrupt();
      }
      throw KubeException.of(
          this,
          verb,
          kind,
          0,
          Json.object().put("message", String.valueOf(requireNonNullElse(e.getCause(), e))),
          e);
    }
    String text = response.body() == null ? "" : new String(response.body(), UTF_8);
    if (response.isSuccessful()) {
      return text;
    }
    JsonNode status;
    try {
      status = Json.MAPPER.readTree(text);
    } catch (JsonProcessingException e) {
      status = Json.MAPPER.missingNode();
    }
    throw KubeException.of(
        this,
        verb,
        kind,
        response.code(),
        status.isObject() ? status : Json.object().put("message", text.strip()),
        null);
  }
}
