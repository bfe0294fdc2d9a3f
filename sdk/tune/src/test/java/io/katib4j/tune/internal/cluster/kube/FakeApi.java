package io.katib4j.tune.internal.cluster.kube;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.katib4j.tune.internal.FakeClock;
import io.katib4j.tune.internal.Json;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An API server on loopback that keeps objects and runs no controller. Tests play those. */
public final class FakeApi implements AutoCloseable {
  private static final Pattern PATH =
      Pattern.compile(".*?/v1(?:beta1)?(?:/namespaces/([^/]+))?/([^/]+)(?:/([^/]+))?(/log)?");

  public final FakeClock clock = new FakeClock();

  /** Every request but watches, as in {@code PATCH jobs/e-t1}. */
  public final List<String> requests = new CopyOnWriteArrayList<>();

  private final Map<String, ObjectNode> objects = new ConcurrentSkipListMap<>();
  private final Map<String, OutputStream> watches = new ConcurrentHashMap<>();
  private final AtomicLong version = new AtomicLong();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final HttpServer server =
      HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
  private final Path kubeconfig;
  private final List<Kube> clients = new ArrayList<>();
  private volatile BiFunction<String, JsonNode, Refusal> refuser = (request, body) -> null;
  private volatile Consumer<String> beforeReply = request -> {};

  static {
    // Without it, each reply waits 40 ms for an acknowledgement.
    System.setProperty("sun.net.httpserver.nodelay", "true");
  }

  public FakeApi(Path folder) throws IOException {
    server.setExecutor(threads);
    server.createContext("/", this::serve);
    server.start();
    kubeconfig =
        Files.writeString(
            folder.resolve("kubeconfig"),
            """
            clusters: [{name: c, cluster: {server: 'http://127.0.0.1:%d'}}]
            contexts: [{name: c, context: {cluster: c, namespace: team}}]
            current-context: c
            """
                .formatted(server.getAddress().getPort()));
  }

  public static ObjectNode yaml(String text) {
    return new KubernetesSerialization().unmarshal("---\n" + text, ObjectNode.class);
  }

  public Kube connect() {
    Kube kube = new Kube(new Login(kubeconfig, null, null), clock);
    clients.add(kube);
    return kube;
  }

  /** Has {@code refuser} judge each request first. Null lets it through. */
  public void refuse(BiFunction<String, JsonNode, Refusal> refuser) {
    this.refuser = refuser;
  }

  /** Runs {@code action} once a reply is composed, and before it is sent. */
  public void beforeReply(Consumer<String> action) {
    beforeReply = action;
  }

  public boolean isWatched(String plural) {
    return watches.containsKey(plural);
  }

  public ObjectNode get(String path) {
    return objects.get(path);
  }

  public void remove(String path) {
    objects.remove(path);
  }

  /** Creates or patches the object at a path such as {@code pods/a}. */
  public synchronized ObjectNode apply(String path, JsonNode patch) {
    ObjectNode object =
        objects.containsKey(path)
            ? objects.get(path).deepCopy()
            : yaml(
                "{apiVersion: test/v1, kind: Any, metadata: {namespace: team, uid: u%d, creationTimestamp: '%s'}}"
                    .formatted(version.get(), Instant.ofEpochMilli(clock.millis())));
    merge(object, patch);
    object.withObject("/metadata").put("resourceVersion", Long.toString(version.incrementAndGet()));
    if (!object.get("metadata").has("name")) {
      object.withObject("/metadata").put("name", path.substring(path.indexOf('/') + 1));
    }
    objects.put(path, object);
    OutputStream watch = watches.get(path.substring(0, path.indexOf('/')));
    if (watch != null) {
      try {
        watch.write(
            (Json.object().put("type", "MODIFIED").set("object", object) + "\n").getBytes(UTF_8));
        watch.flush();
      } catch (IOException e) {
        watches.values().remove(watch);
      }
    }
    return object;
  }

  public ObjectNode apply(String path, String patch) {
    return apply(path, yaml(patch));
  }

  /** Has the watches that are open send nothing more, and stay open. */
  public void silenceWatches() {
    watches.clear();
  }

  @Override
  public void close() {
    clients.forEach(Kube::close);
    server.stop(0);
    threads.shutdownNow();
  }

  private void serve(HttpExchange exchange) throws IOException {
    if (exchange.getRequestURI().getPath().endsWith("/exec")) {
      exchange.sendResponseHeaders(403, -1);
      exchange.close();
      return;
    }
    Matcher parts = PATH.matcher(exchange.getRequestURI().getPath());
    assertThat(parts.matches()).isTrue();
    String plural = parts.group(2);
    String query = requireNonNullElse(exchange.getRequestURI().getQuery(), "");
    if (query.contains("watch=true")) {
      watch(exchange, plural);
      return;
    }
    JsonNode body = Json.MAPPER.readTree(exchange.getRequestBody().readAllBytes());
    String method = exchange.getRequestMethod();
    String path = plural + (parts.group(3) == null ? "" : "/" + parts.group(3));
    String request = method + " " + path + (parts.group(1) == null ? " everywhere" : "");
    requests.add(request);
    Refusal refusal = refuser.apply(request, body);
    JsonNode reply =
        refusal != null
            ? status(refusal.code(), refusal.message())
            : method.equals("POST")
                ? create(plural, body, query.contains("dryRun"))
                : parts.group(3) == null
                    ? list(plural, parts.group(1), query)
                    : change(method, path, body);
    beforeReply.accept(request);
    byte[] bytes = reply.toString().getBytes(UTF_8);
    exchange.sendResponseHeaders(reply.path("code").asInt(200), bytes.length);
    exchange.getResponseBody().write(bytes);
    exchange.close();
  }

  /** A WebSocket is declined, so that the client asks for a stream. */
  private synchronized void watch(HttpExchange exchange, String plural) throws IOException {
    if ("websocket".equalsIgnoreCase(exchange.getRequestHeaders().getFirst("Upgrade"))) {
      exchange.sendResponseHeaders(200, -1);
      exchange.close();
    } else {
      exchange.sendResponseHeaders(200, 0);
      exchange.getResponseBody().flush();
      watches.put(plural, exchange.getResponseBody());
    }
  }

  private JsonNode create(String plural, JsonNode object, boolean dryRun) {
    String path =
        plural
            + "/"
            + object
                .at("/metadata/name")
                .asText(object.at("/metadata/generateName").asText() + version.get());
    return objects.containsKey(path)
        ? status(409, "already exists")
        : dryRun ? object : apply(path, object);
  }

  private JsonNode change(String method, String path, JsonNode body) {
    if (!objects.containsKey(path)) {
      return status(404, "not found").set("details", Json.object().put("name", path));
    }
    if (method.equals("PUT")) {
      objects.remove(path);
    }
    return switch (method) {
      case "GET" -> objects.get(path);
      case "DELETE" -> objects.remove(path);
      default -> apply(path, body);
    };
  }

  private JsonNode list(String plural, String namespace, String query) {
    Matcher selector = Pattern.compile("labelSelector=([^&]+)").matcher(query);
    List<String> labels = selector.find() ? List.of(selector.group(1).split(",")) : List.of();
    ObjectNode list =
        yaml(
            "{apiVersion: v1, kind: List, metadata: {resourceVersion: '"
                + version.get()
                + "'}, items: []}");
    objects.forEach(
        (path, object) -> {
          if (path.startsWith(plural + "/")
              && (namespace == null || namespace.equals(object.at("/metadata/namespace").asText()))
              && object
                  .at("/metadata/labels")
                  .propertyStream()
                  .map(label -> label.getKey() + "=" + label.getValue().asText())
                  .toList()
                  .containsAll(labels)) {
            list.withArray("/items").add(object);
          }
        });
    return list;
  }

  private static ObjectNode status(int code, String message) {
    return Json.object().put("code", code).put("message", message);
  }

  private static void merge(ObjectNode target, JsonNode patch) {
    patch.forEachEntry(
        (field, value) -> {
          if (value.isNull()) {
            target.remove(field);
          } else if (value.isObject()) {
            merge(target.withObjectProperty(field), value);
          } else {
            target.set(field, value);
          }
        });
  }

  public record Refusal(int code, String message) {}
}
