package io.katib4j.tune;

import static java.util.Objects.requireNonNullElse;

import io.katib4j.internal.Address;
import io.katib4j.internal.Checks;
import io.katib4j.internal.Names;
import io.katib4j.internal.Settings;
import io.katib4j.tune.internal.cluster.ClusterBackend;
import io.katib4j.tune.internal.cluster.delivery.DeliverySettings;
import io.katib4j.tune.internal.cluster.delivery.PodOptions;
import io.katib4j.tune.internal.cluster.katib.ClusterSettings;
import io.katib4j.tune.internal.cluster.kube.Login;
import io.katib4j.tune.internal.spec.Resources;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How to log in to a cluster, how code gets there, and what its trials' pods are like. Immutable.
 */
public final class ClusterOptions {
  final ClusterSettings settings;
  final ClusterBackend.Way way;

  private ClusterOptions(ClusterSettings settings, ClusterBackend.Way way) {
    this.way = way;
    this.settings = settings;
  }

  /** Returns a builder. */
  public static Builder builder() {
    return new Builder();
  }

  /** Collects cluster options. Each has a default. */
  public static final class Builder {
    private final PodOptions pod = new PodOptions();
    private @Nullable Path kubeconfig;
    private @Nullable String context;
    private @Nullable String namespace;
    private @Nullable Address dbManager;
    private @Nullable String baseImage = Settings.get("KATIB4J_BASE_IMAGE");
    private @Nullable String javaImage = Settings.get("KATIB4J_JAVA_IMAGE");
    private @Nullable String repository = Settings.get("KATIB4J_IMAGE_REPOSITORY");
    private boolean insecureRegistry;
    private @Nullable String claim;
    private @Nullable String storageClass;
    private @Nullable String claimSize;
    private boolean readWriteMany;
    private @Nullable String architecture;
    private @Nullable Boolean katib;
    private @Nullable Boolean retain;
    private boolean katibSuggestions;
    private @Nullable ResumePolicy resumePolicy;
    private Duration startTimeout = Duration.ofMinutes(10);

    private Builder() {}

    /**
     * Logs in with this file. Default: {@code KUBECONFIG}, {@code ~/.kube/config}, or this pod's
     * account.
     */
    public Builder kubeconfig(Path file) {
      kubeconfig = Checks.notNull("file", file);
      return this;
    }

    /** Uses this context of the kubeconfig. Default: its current one. */
    public Builder context(String name) {
      context = Checks.notNull("name", name);
      return this;
    }

    /** Works in this namespace. Default: the context's, or this pod's. */
    public Builder namespace(String name) {
      namespace = PodOptions.objectName("namespace", name);
      return this;
    }

    /**
     * Sets whether new experiments run on Katib, or in a pool of worker pods that needs only
     * Kubernetes. Default: on Katib where it is installed. A pool refuses {@link
     * #dbManagerAddress}, {@link #katibSuggestions}, {@link #resumePolicy} and {@link #retain}, as
     * it always keeps its logs and takes a larger budget.
     */
    public Builder katib(boolean use) {
      katib = use;
      return this;
    }

    /**
     * Sets the DB manager's {@code host:port}, as pods reach it. Default: {@code
     * KATIB_DB_MANAGER_ADDRESS}, or else {@code katib-db-manager.kubeflow:6789}.
     */
    public Builder dbManagerAddress(String address) {
      dbManager = Address.parse(address);
      return this;
    }

    /**
     * Runs trials on this image. It needs {@code sh}, {@code tar}, {@code xargs}, {@code find} and
     * coreutils, and either Java or glibc. Default: {@code KATIB4J_BASE_IMAGE}, or else the {@link
     * #javaImage}.
     */
    public Builder baseImage(String image) {
      baseImage = Names.checkStorable("base image", image);
      return this;
    }

    /**
     * Takes Java from this image if the base image has none. Default: {@code KATIB4J_JAVA_IMAGE},
     * or else an {@code eclipse-temurin} JRE as new as this JVM.
     */
    public Builder javaImage(String image) {
      javaImage = Names.checkStorable("Java image", image);
      return this;
    }

    /**
     * Delivers code as an image pushed to this repository, and not through a volume. Default:
     * {@code KATIB4J_IMAGE_REPOSITORY}. The claim then holds only what the trials leave. Katib can
     * then do without a claim, but outputs, steps and undeclared metrics end with the pods.
     */
    public Builder imageRepository(String repository) {
      this.repository = Names.checkStorable("image repository", repository);
      return this;
    }

    /**
     * Allows plain HTTP and unverified certificates. That is the default only if both the base
     * image and the repository are on loopback.
     */
    public Builder insecureRegistry(boolean allowed) {
      insecureRegistry = allowed;
      return this;
    }

    /** Adds a Secret with which pods pull their image. */
    public Builder imagePullSecret(String secret) {
      pod.imagePullSecret(secret);
      return this;
    }

    /**
     * Keeps code and trials' outputs on this existing claim; with {@link #imageRepository}, only
     * the outputs. Default: one named {@code katib4j}, made on first use.
     */
    public Builder claim(String name) {
      claim = PodOptions.objectName("claim", name);
      return this;
    }

    /** Sets the storage class of the claim that Katib4j makes. Default: the cluster's. */
    public Builder storageClass(String name) {
      storageClass = PodOptions.objectName("storage class", name);
      return this;
    }

    /**
     * Sets the size of the claim that Katib4j makes. Default: {@code "10Gi"}, or less under a
     * quota.
     */
    public Builder claimSize(String quantity) {
      Resources.bytes("claimSize", quantity);
      claimSize = quantity.strip();
      return this;
    }

    /**
     * Makes that claim ReadWriteMany, so that experiments' own pods need not share a node. Default:
     * ReadWriteOnce.
     */
    public Builder readWriteMany(boolean many) {
      readWriteMany = many;
      return this;
    }

    /** Runs pods on nodes of this architecture, such as {@code arm64}. Default: {@code amd64}. */
    public Builder architecture(String name) {
      architecture = PodOptions.objectName("architecture", name);
      return this;
    }

    /**
     * Limits each trial to this many cores, as a namespace's quota may demand. It must be at least
     * the spec's {@code cpu}, which is what a trial asks for. Default: no limit.
     */
    public Builder cpuLimit(double cores) {
      pod.cpuLimit(cores);
      return this;
    }

    /** Gives each trial this many {@code nvidia.com/gpu}. */
    public Builder gpus(int count) {
      pod.gpus(Checks.atLeast("gpus", count, 0));
      return this;
    }

    /** Sets a trial's environment variable from a key of a Secret. */
    public Builder envFromSecret(String variable, String secret, String key) {
      pod.env(variable, "secretKeyRef", secret, key);
      return this;
    }

    /** Sets an environment variable from each key of a Secret. */
    public Builder envFromSecret(String secret) {
      pod.envFrom("secretRef", secret);
      return this;
    }

    /** Sets a trial's environment variable from a key of a ConfigMap. */
    public Builder envFromConfigMap(String variable, String configMap, String key) {
      pod.env(variable, "configMapKeyRef", configMap, key);
      return this;
    }

    /** Sets an environment variable from each key of a ConfigMap. */
    public Builder envFromConfigMap(String configMap) {
      pod.envFrom("configMapRef", configMap);
      return this;
    }

    /**
     * Mounts a PersistentVolumeClaim in each trial. Its files keep their group and mode, so user
     * 1000 can do what they allow. A {@link #podPatch} that sets {@code fsGroup} has Kubernetes
     * change them, for good.
     */
    public Builder mountClaim(String claim, String path) {
      pod.mount("persistentVolumeClaim", "claimName", claim, path);
      return this;
    }

    /**
     * Mounts a PersistentVolumeClaim read-only in each trial. Its files keep their group and mode,
     * so they must be readable by user 1000 as they are.
     */
    public Builder mountClaimReadOnly(String claim, String path) {
      pod.mountReadOnly(claim, path);
      return this;
    }

    /** Mounts a Secret in each trial. */
    public Builder mountSecret(String secret, String path) {
      pod.mount("secret", "secretName", secret, path);
      return this;
    }

    /** Mounts a ConfigMap in each trial. */
    public Builder mountConfigMap(String configMap, String path) {
      pod.mount("configMap", "name", configMap, path);
      return this;
    }

    /** Runs pods as this service account, with its token. By default they get no token. */
    public Builder serviceAccount(String name) {
      pod.serviceAccount(name);
      return this;
    }

    /** Runs trials only on nodes with this label. */
    public Builder nodeSelector(String key, String value) {
      pod.nodeSelector(key, value);
      return this;
    }

    /**
     * Lets pods run on nodes with a taint.
     *
     * @param value the taint's value, or empty for any
     * @param effect {@code NoSchedule}, {@code PreferNoSchedule}, {@code NoExecute}, or empty for
     *     any
     */
    public Builder toleration(String key, String value, String effect) {
      pod.toleration(key, value, effect);
      return this;
    }

    /**
     * Adds a label to the Experiment, its Jobs and its pods. Kueue's go on the trials alone, though
     * Kueue itself puts Katib4j's pods in a queue called {@code default}.
     */
    public Builder label(String key, String value) {
      pod.label(key, value);
      return this;
    }

    /**
     * Merges YAML or JSON into the pod template, last. Maps merge, null removes a field, list items
     * with the same {@code name} merge, and other list items are added. The container is {@code
     * trial}.
     */
    public Builder podPatch(String patch) {
      pod.patch(patch);
      return this;
    }

    /** Sets whether finished trials keep their pods, and so their logs. Default: true. */
    public Builder retain(boolean retain) {
      this.retain = retain;
      return this;
    }

    /**
     * Sets whether a larger budget can restart a finished experiment. Default: {@link
     * ResumePolicy#NEVER}.
     */
    public Builder resumePolicy(ResumePolicy policy) {
      resumePolicy = Checks.notNull("policy", policy);
      return this;
    }

    /**
     * Has Katib's own service suggest the trials, and not Katib4j's. That happens anyway, with a
     * notice, for an algorithm that only Katib has, and for a user who may not create Deployments
     * or Services.
     */
    public Builder katibSuggestions(boolean katibs) {
      katibSuggestions = katibs;
      return this;
    }

    /**
     * Sets how long to wait for the pods that upload and that suggest trials. Default: 10 minutes.
     */
    public Builder startTimeout(Duration timeout) {
      startTimeout = Checks.positive("startTimeout", timeout);
      return this;
    }

    /** Makes the options. */
    public ClusterOptions build() {
      DeliverySettings.Storage storage =
          new DeliverySettings.Storage(claim, storageClass, claimSize, readWriteMany);
      pod.checkReadOnly(storage.claim());
      return new ClusterOptions(
          new ClusterSettings(
              new Login(kubeconfig, context, namespace),
              dbManager != null ? dbManager : Address.configured(),
              new DeliverySettings(
                  new DeliverySettings.Images(
                      baseImage,
                      javaImage,
                      repository,
                      insecureRegistry,
                      requireNonNullElse(architecture, "amd64")),
                  storage,
                  pod.copy(),
                  startTimeout),
              requireNonNullElse(retain, true),
              requireNonNullElse(resumePolicy, ResumePolicy.NEVER),
              katibSuggestions),
          new ClusterBackend.Way(katib, katibOnly()));
    }

    private List<String> katibOnly() {
      return Stream.of(
              dbManager != null ? "dbManagerAddress" : "",
              katibSuggestions ? "katibSuggestions" : "",
              resumePolicy != null ? "resumePolicy" : "",
              retain != null ? "retain" : "")
          .filter(name -> !name.isEmpty())
          .toList();
    }
  }
}
