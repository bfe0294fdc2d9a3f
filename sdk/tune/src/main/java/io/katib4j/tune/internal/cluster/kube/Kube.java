package io.katib4j.tune.internal.cluster.kube;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Status;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.LogWatch;
import io.fabric8.kubernetes.client.dsl.PodResource;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.katib4j.KatibException;
import io.katib4j.internal.Clock;
import io.katib4j.internal.Log;
import io.katib4j.tune.internal.Json;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One namespace of the Kubernetes API. Every failure is a {@link KubeException}. */
public final class Kube implements AutoCloseable {
  static final int PAGE = 200;

  final KubernetesClient client;
  final Session session;
  private final String namespace;
  private final Clock clock;

  public Kube(Login login, Clock clock) {
    this(new Logins(login, System.getenv(), Logins.ACCOUNT), clock);
  }

  Kube(Logins logins, Clock clock) {
    this(new Session(logins, clock), null, clock);
  }

  private Kube(Session session, @Nullable String namespace, Clock clock) {
    this.session = session;
    this.client = session.client;
    this.namespace = namespace != null ? namespace : client.getNamespace();
    this.clock = clock;
  }

  public String namespace() {
    return namespace;
  }

  public Clock clock() {
    return clock;
  }

  /** Waits between two looks at the cluster. */
  public void pause(Duration duration) {
    try {
      clock.sleep(duration);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new KatibException("The wait for the cluster was interrupted.", e);
    }
  }

  /** Returns a view of another namespace, which shares this one's connection. */
  public Kube in(String other) {
    return new Kube(session, other, clock);
  }

  /** Returns whether this process is a pod of the cluster that it talks to. */
  public boolean isInside() {
    String host = System.getenv("KUBERNETES_SERVICE_HOST");
    return host != null && session.route.server.getHost().replaceAll("[\\[\\]]", "").equals(host);
  }

  public PodResource pod(String name) {
    return client.pods().inNamespace(namespace).withName(name);
  }

  /** Returns an object, or null if there is none of that name. */
  public <T extends KubeObject> @Nullable T get(Kind<T> kind, String name) {
    try {
      return kind.view().apply(json("get", kind, "GET", "/" + name, null));
    } catch (KubeException e) {
      if (e.isMissingObject()) {
        return null;
      }
      throw e;
    }
  }

  /** Lists the objects that have all of these labels. */
  public <T extends KubeObject> List<T> list(Kind<T> kind, Map<String, String> labels) {
    return pages(
        kind,
        "labelSelector",
        labels.entrySet().stream()
            .map(each -> each.getKey() + "=" + each.getValue())
            .collect(joining(",")));
  }

  /** Lists the objects that have a label, whatever its value. */
  public <T extends KubeObject> List<T> listLabelled(Kind<T> kind, String label) {
    return pages(kind, "labelSelector", label);
  }

  /**
   * Returns whether a call has failed because the cluster has no such kind. The server checks
   * rights first, so that can look like a refusal. Anyone may ask what it serves.
   */
  public boolean lacks(Kind<?> kind, KubeException failure) {
    if (failure.code != 403 && failure.code != 404) {
      return false;
    }
    try {
      String served = send("find", kind, "GET", "/apis/" + kind.apiVersion(), null);
      return served.contains("APIResourceList") && !served.contains('"' + kind.plural() + '"');
    } catch (KubeException e) {
      return e.code == 404;
    }
  }

  /** Lists the objects that match a field selector. */
  public <T extends KubeObject> List<T> listWhere(Kind<T> kind, String fields) {
    return pages(kind, "fieldSelector", fields);
  }

  /** Lists the objects of one name in all namespaces, which few users may. */
  public <T extends KubeObject> List<T> namesakes(Kind<T> kind, String name) {
    return in("").listWhere(kind, "metadata.name=" + name);
  }

  public <T extends KubeObject> T create(Kind<T> kind, JsonNode object) {
    return kind.view().apply(json("create", kind, "POST", "", object));
  }

  /**
   * Returns the object as it would be created, or throws what that would, but for a name in use.
   */
  public JsonNode dryRun(Kind<?> kind, JsonNode object) {
    try {
      return json("create", kind, "POST", "?dryRun=All", object);
    } catch (KubeException e) {
      // A name in use is found after the webhooks have agreed.
      if (e.code != 409 && !e.reason.contains("does not support dry run")) {
        throw e;
      }
      return object;
    }
  }

  /** Applies a JSON merge patch, and returns the object as it then is. */
  public <T extends KubeObject> T patch(Kind<T> kind, String name, JsonNode patch) {
    return kind.view().apply(json("patch", kind, "PATCH", "/" + name, patch));
  }

  /** Sets annotations, and removes those whose value is empty. */
  public void annotate(Kind<?> kind, String name, Map<String, String> annotations) {
    ObjectNode patch = Json.object();
    annotations.forEach(
        (key, value) ->
            patch.withObject("/metadata/annotations").put(key, value.isEmpty() ? null : value));
    patch(kind, name, patch);
  }

  /** Sends back an edited object. It is refused if another has changed it since it was read. */
  public void replace(Kind<?> kind, String name, JsonNode object) {
    json("update", kind, "PUT", "/" + name, object);
  }

  /** Deletes an object, if it exists, and then what it owns. */
  public void delete(Kind<?> kind, String name) {
    try {
      json(
          "delete",
          kind,
          "DELETE",
          "/" + name,
          Json.object().put("propagationPolicy", "Background"));
    } catch (KubeException e) {
      if (!e.isMissingObject()) {
        throw e;
      }
    }
  }

  /** Removes a pod without waiting for its node, or for its Job to count it. */
  public void abandon(Pod pod) {
    json(
        "delete", Kind.POD, "DELETE", "/" + pod.name(), Json.object().put("gracePeriodSeconds", 0));
    if (get(Kind.POD, pod.name()) != null) {
      patch(
          Kind.POD, pod.name(), Json.object().set("metadata", Json.object().putNull("finalizers")));
    }
  }

  /**
   * Deletes while cleaning up: also on an interrupted thread, and with only a warning if it fails.
   */
  public void discard(Kind<?> kind, String name) {
    boolean interrupted = Thread.interrupted();
    try {
      delete(kind, name);
    } catch (KubeException e) {
      Log.warn("The " + kind.name() + " " + name + " may be left behind. " + e.getMessage());
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** Returns a container's log: all of it, or only its last {@code lines} if that is above 0. */
  public String log(String pod, String container, int lines) {
    String query =
        "/log?limitBytes="
            + (64 << 20)
            + "&container="
            + container
            + (lines > 0 ? "&tailLines=" + lines : "");
    return call("read the log of", Kind.POD, "GET", "/" + pod + query, null);
  }

  /** Returns the end of a log for a diagnosis, which goes on without it if it cannot be had. */
  public String logTail(String pod, String container) {
    return logTail(pod, container, false);
  }

  /** Does the same, if {@code previous} for the container's run before its last restart. */
  String logTail(String pod, String container, boolean previous) {
    try {
      return log(pod, container + (previous ? "&previous=true" : ""), 60);
    } catch (KubeException e) {
      return "";
    }
  }

  /** Passes each line of a container's log to {@code lines}, until the container ends. */
  public void followLog(String pod, String container, Consumer<String> lines) {
    try {
      log(pod, container, 1);
    } catch (KubeException e) {
      // fabric8 would pass on a refusal as if it were the log. It does wait for a pod to start.
      if (e.code == 0 || e.code == 401 || e.code == 403) {
        throw e;
      }
    }
    try (LogWatch watch = pod(pod).inContainer(container).watchLog();
        BufferedReader reader =
            new BufferedReader(new InputStreamReader(watch.getOutput(), UTF_8))) {
      reader.lines().forEach(lines);
    } catch (KubernetesClientException e) {
      throw failure("follow the log of", Kind.POD, e);
    } catch (IOException | UncheckedIOException e) {
      throw new KatibException(
          "Following the log of " + pod + " broke off: " + e + ". Follow it again.", e);
    }
  }

  /** Explains a failure of fabric8's own calls as it would one of ours. */
  public KubeException failure(String verb, Kind<?> kind, KubernetesClientException e) {
    try {
      session.proof();
    } catch (KatibException login) {
      return KubeException.ofLogin(login);
    }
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
    session.close();
  }

  boolean isClosed() {
    return session.isClosed();
  }

  private <T extends KubeObject> List<T> pages(Kind<T> kind, String selector, String value) {
    List<T> items = new ArrayList<>();
    String query =
        "?limit=" + PAGE + "&" + selector + "=" + URLEncoder.encode(value, UTF_8) + "&continue=";
    String next = "";
    do {
      JsonNode page = json("list", kind, "GET", query + URLEncoder.encode(next, UTF_8), null);
      page.path("items").forEach(item -> items.add(kind.view().apply(item)));
      next = page.at("/metadata/continue").asText();
    } while (!next.isEmpty());
    return items;
  }

  private JsonNode json(
      String verb, Kind<?> kind, String method, String rest, @Nullable JsonNode body) {
    try {
      return Json.MAPPER.readTree(call(verb, kind, method, rest, body));
    } catch (JsonProcessingException e) {
      throw KubeException.of(
          this, verb, kind, 0, Json.object().put("message", "its answer is not JSON"), e);
    }
  }

  private String call(
      String verb, Kind<?> kind, String method, String rest, @Nullable JsonNode body) {
    String api = (kind.group().isEmpty() ? "/api/" : "/apis/") + kind.apiVersion();
    String within = namespace.isEmpty() ? "" : "/namespaces/" + namespace;
    return send(verb, kind, method, api + within + "/" + kind.plural() + rest, body);
  }

  private String send(
      String verb, Kind<?> kind, String method, String path, @Nullable JsonNode body) {
    HttpRequest.Builder request =
        client
            .getHttpClient()
            .newHttpRequestBuilder()
            .uri(client.getMasterUrl().toString().replaceAll("/$", "") + path)
            .timeout(client.getConfiguration().getRequestTimeout(), MILLISECONDS);
    if (!method.equals("GET")) {
      request.method(
          method,
          method.equals("PATCH") ? "application/merge-patch+json" : "application/json",
          body == null ? "{}" : body.toString());
    }
    HttpResponse<byte[]> response;
    try {
      response = session.send(request);
    } catch (KatibException e) {
      throw KubeException.ofLogin(e);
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
