package io.katib4j.tune.internal.cluster.pool;

import com.fasterxml.jackson.databind.JsonNode;
import io.katib4j.KatibException;
import io.katib4j.Objective;
import io.katib4j.tune.internal.bundle.Bundle;
import io.katib4j.tune.internal.bundle.BundleCheck;
import io.katib4j.tune.internal.bundle.Bundler;
import io.katib4j.tune.internal.bundle.Platform;
import io.katib4j.tune.internal.cluster.delivery.BundleTransfer;
import io.katib4j.tune.internal.cluster.delivery.DeliverySettings;
import io.katib4j.tune.internal.cluster.delivery.Placement;
import io.katib4j.tune.internal.cluster.delivery.PodPreflight;
import io.katib4j.tune.internal.cluster.delivery.Usage;
import io.katib4j.tune.internal.cluster.katib.Creation;
import io.katib4j.tune.internal.cluster.katib.ObjectiveSecret;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.KubeException;
import io.katib4j.tune.internal.local.ProcessLauncher;
import io.katib4j.tune.internal.run.Run;
import io.katib4j.tune.internal.search.Algorithms;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Starts and finds the pools of one namespace. */
public final class PoolBackend {
  private final Kube kube;
  private final DeliverySettings settings;

  /** By key, so that each experiment's records are copied once. */
  private final Map<String, PoolRun> runs = new ConcurrentHashMap<>();

  public PoolBackend(Kube kube, DeliverySettings settings) {
    this.kube = kube;
    this.settings = settings;
  }

  /** Starts an experiment under a name that is not {@code taken}, or leaves nothing. */
  public Run start(Study given, Map<String, Path> files, Objective objective, Set<String> taken) {
    Study study = Algorithms.seeded(given);
    Bundler.Cluster cluster =
        new Bundler.Cluster(new Platform(settings.images().architecture()), List.of());
    PoolRun run;
    try (Bundle bundle =
        Bundler.build(study, ProcessLauncher.codecs(study), files, objective, cluster)) {
      BundleCheck.run(bundle, study.resources().filled(study.constants()));
      PoolView draft = PoolView.of(study, "key", Placement.planned(bundle, settings), settings);
      PodPreflight.check(
          kube, study.name(), draft.worker(), study.resources().workers(), draft.onClaim());
      JsonNode sealed = ObjectiveSecret.data(study, Files.readAllBytes(bundle.seal()));
      run =
          new BundleTransfer(kube, settings)
              .deliver(bundle, placement -> open(create(study, placement, sealed, taken)));
    } catch (IOException e) {
      throw Bundler.failure(e);
    }
    run.begin();
    return run;
  }

  public @Nullable Run find(String name) {
    PoolView view = PoolView.find(kube, name);
    return view == null ? null : open(view.checked());
  }

  /** Returns whether a pool has this name, as far as this user may see. */
  public static boolean has(Kube kube, String name) {
    return KubeException.unless(403, () -> PoolView.find(kube, name)) != null;
  }

  public Stream<String> names() {
    return kube.listLabelled(PoolView.KIND, Usage.POOL).stream()
        .filter(each -> !each.isDeleted())
        .map(PoolView::experiment);
  }

  public void close() {
    runs.values().forEach(PoolRun::close);
  }

  private PoolRun open(PoolView view) {
    runs.values().removeIf(PoolRun::isDeleted);
    return runs.computeIfAbsent(view.key(), key -> new PoolRun(kube, settings, view));
  }

  private PoolView create(Study study, Placement placement, JsonNode sealed, Set<String> taken) {
    if (placement.claim() == null) {
      throw new KatibException(
          "Cannot start the experiment "
              + study.name()
              + ": a pool keeps its results on a claim, and it has none. Set storageClass(...) or"
              + " claim(...), and use a base image with a shell.");
    }
    // Not the shape of Katib's keys, or an earlier release's clean() would remove its results.
    String key = "katib4j-pool-" + UUID.randomUUID();
    List<PoolView> created = new ArrayList<>();
    study.claimName(
        name ->
            !taken.contains(name)
                && claim(PoolView.of(study.withName(name), key, placement, settings), sealed)
                    .map(created::add)
                    .isPresent());
    return created.get(0);
  }

  /** An experiment on Katib starts with the same Secret, so only one of the two gets the name. */
  private Optional<PoolView> claim(PoolView wanted, JsonNode sealed) {
    PoolView view = Creation.once(kube, PoolView.KIND, wanted.edit());
    boolean claimed = false;
    try {
      claimed =
          view != null
              && Creation.once(kube, Kind.SECRET, view.seal(sealed)) != null
              && new PoolPods(kube, view).connect();
      return claimed ? Optional.ofNullable(view) : Optional.empty();
    } finally {
      if (view != null && !claimed) {
        kube.discard(PoolView.KIND, view.name());
      }
    }
  }
}
