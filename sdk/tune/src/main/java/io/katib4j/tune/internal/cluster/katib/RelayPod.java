package io.katib4j.tune.internal.cluster.katib;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.KatibException;
import io.katib4j.tune.internal.cluster.delivery.DeliverySettings;
import io.katib4j.tune.internal.cluster.delivery.PodOptions;
import io.katib4j.tune.internal.cluster.delivery.PodSize;
import io.katib4j.tune.internal.cluster.delivery.PodTemplate;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.KubeException;
import io.katib4j.tune.internal.cluster.kube.Pod;
import io.katib4j.tune.internal.cluster.kube.PodDiagnosis;
import io.katib4j.tune.internal.cluster.kube.PodRejection;
import io.katib4j.tune.internal.cluster.kube.Startup;
import io.katib4j.tune.internal.cluster.kube.TemporaryOwner;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/**
 * A pod in the user's namespace, through which a client reaches the DB manager as trials do. It
 * needs no bundle and no claim, only an image with Java, so it serves any experiment.
 */
record RelayPod(Kube kube, ExperimentView experiment, DeliverySettings delivery) {
  static final String LABEL = "katib4j.io/relay";
  private static final String FOLDER = "/etc/katib4j-relay";
  private static final String FILE = RelayMain.class.getSimpleName() + ".class";
  private static final Duration LONGEST_START = Duration.ofMinutes(2);

  /** The last resort where no lease can be had. */
  private static final Duration LIFE = Duration.ofHours(6);

  /** Returns the command of the pod, or with a host and a port that of one connection. */
  static List<String> command(String... arguments) {
    // Standard output carries the connection, so the JVM must not write to it.
    return Stream.concat(
            Stream.of(
                "java",
                "-Xmx16m",
                "-Xint",
                "-Xlog:disable",
                "-XX:+DisplayVMOutputToStderr",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "-cp",
                FOLDER,
                RelayMain.class.getName()),
            Stream.of(arguments))
        .toList();
  }

  /**
   * Starts it, and returns its name once it runs. It ends with {@code route}, or with this process.
   */
  String start(DbRoute route) {
    ObjectNode pod = describe();
    TemporaryOwner lease = route.hold(TemporaryOwner.take(kube, pod));
    ObjectNode program = Kind.CONFIG_MAP.blank();
    program.putObject("binaryData").put(FILE, Base64.getEncoder().encodeToString(program()));
    pod.withObject("/spec/volumes/0/configMap")
        .put("name", create(route, lease, Kind.CONFIG_MAP, program));
    String name = create(route, lease, Kind.POD, Kind.POD.blank().setAll(pod));
    Startup startup =
        new Startup(
            kube,
            "start it",
            "The relay pod",
            Collections.min(List.of(delivery.startTimeout(), LONGEST_START)));
    Pod now = kube.get(Kind.POD, name);
    for (; now != null && now.isLive() && now.isPending(); now = kube.get(Kind.POD, name)) {
      startup.pause(now);
    }
    if (now == null || !now.isLive()) {
      String why = now == null ? null : PodDiagnosis.failure(kube, now, PodOptions.CONTAINER, null);
      throw new KatibException(
          why == null
              ? "It was deleted as it started. Try again."
              : "It ended at once: "
                  + why
                  + " Its image needs Java 17 or later on its path; see baseImage(...).");
    }
    return name;
  }

  /**
   * Returns a pod that is placed like our others, or for others' experiments by the client's
   * options.
   */
  private ObjectNode describe() {
    PodTemplate model =
        experiment.isOurs()
            ? experiment.ownPod().onJavaImage()
            : PodTemplate.placed(delivery.images().baseFor(17), delivery);
    ObjectNode pod = model.companion(command(), PodSize.RELAY);
    // It mounts no claim, so it is not tied to the node of one, and ties no other pod to its own.
    ObjectNode labels = pod.withObject("/metadata/labels");
    labels.properties().removeIf(label -> label.getKey().startsWith("katib4j.io/"));
    labels.put(LABEL, "true");
    pod.withObject("/spec/affinity").remove("podAffinity");
    pod.withObject("/spec")
        .put("activeDeadlineSeconds", LIFE.toSeconds())
        .put("terminationGracePeriodSeconds", 0)
        .putArray("volumes")
        .addObject()
        .put("name", "relay")
        .putObject("configMap")
        .put("name", "katib4j-relay")
        .putArray("items")
        .addObject()
        .put("key", FILE)
        .put("path", RelayMain.class.getName().replace('.', '/') + ".class");
    ObjectNode container = PodTemplate.containerOf(pod);
    container
        .withObject("/resources/limits")
        .put(
            "cpu",
            Math.round(1000 * Math.max(0.05, Math.min(0.25, delivery.pod().cpuLimit()))) + "m");
    container.putArray("volumeMounts").addObject().put("name", "relay").put("mountPath", FOLDER);
    return pod;
  }

  private String create(DbRoute route, TemporaryOwner lease, Kind<?> kind, ObjectNode object) {
    object.withObject("/metadata").put("generateName", "katib4j-relay-");
    try {
      String name = kube.create(kind, lease.own(object)).name();
      route.onClose(() -> kube.discard(kind, name));
      return name;
    } catch (KubeException e) {
      String rejection =
          PodRejection.limitRange(
              "It", PodDiagnosis.withoutPodName(e.reason), "Have that changed.");
      throw rejection == null ? e : new KatibException(rejection, e);
    }
  }

  private static byte[] program() {
    try (InputStream in = requireNonNull(RelayMain.class.getResourceAsStream(FILE))) {
      return in.readAllBytes();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
