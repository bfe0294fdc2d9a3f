package io.katib4j.tune.internal.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Iterables;
import io.katib4j.Objective;
import io.katib4j.internal.Clock;
import io.katib4j.tune.internal.Advice;
import io.katib4j.tune.internal.Notices;
import io.katib4j.tune.internal.cluster.delivery.BundleTransfer;
import io.katib4j.tune.internal.cluster.delivery.ReaderPod;
import io.katib4j.tune.internal.cluster.delivery.Usage;
import io.katib4j.tune.internal.cluster.katib.ClusterSettings;
import io.katib4j.tune.internal.cluster.katib.KatibBackend;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.KubeException;
import io.katib4j.tune.internal.cluster.pool.PoolBackend;
import io.katib4j.tune.internal.run.Backend;
import io.katib4j.tune.internal.run.Run;
import io.katib4j.tune.internal.search.Algorithms;
import io.katib4j.tune.internal.spec.Study;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A namespace's experiments, of both ways. They share its names and its volume. */
public final class ClusterBackend implements Backend {
  private final ClusterSettings settings;
  private final Way way;
  private final Kube kube;
  private final KatibBackend katib;
  private final PoolBackend pool;

  public ClusterBackend(ClusterSettings settings, Way way, Clock clock) {
    this.settings = settings;
    this.way = way;
    this.kube = new Kube(settings.login(), clock);
    this.katib = new KatibBackend(kube, settings);
    this.pool = new PoolBackend(kube, settings.delivery());
  }

  @Override
  public Run start(Study study, Map<String, Path> files, Objective objective) {
    if (!way.isPool()) {
      try {
        Run run = katib.start(study, files, objective);
        Notices.say(run.name() + " runs on Katib, with a pod for each trial.");
        return run;
      } catch (KubeException e) {
        if (way.katib() != null || !kube.lacks(Kind.EXPERIMENT, e)) {
          throw e;
        }
      }
    }
    String why = way.isPool() ? Advice.POOL + " asks for that" : "the cluster has no Katib";
    String whyNot =
        way.katibOnly().isEmpty()
            ? Algorithms.whyNotOurs(study)
            : "these options mean nothing there: " + String.join(", ", way.katibOnly());
    if (whyNot != null) {
      throw new IllegalArgumentException(
          "%s would run in a pool, as %s, but %s. Change that, or use Katib."
              .formatted(study.name(), why, whyNot));
    }
    Run run = pool.start(study, files, objective, Set.copyOf(list()));
    Notices.say(run.name() + " runs in a pool of worker pods, as " + why + ".");
    return run;
  }

  @Override
  public Run create(ObjectNode experiment, List<JsonNode> beside) {
    return katib.create(experiment, beside, PoolBackend::has);
  }

  @Override
  public @Nullable Run find(String name) {
    return Iterables.getFirst(
        ofBoth(() -> Stream.ofNullable(katib.find(name)), () -> Stream.ofNullable(pool.find(name))),
        null);
  }

  @Override
  public List<String> list() {
    return ofBoth(katib::names, pool::names);
  }

  @Override
  public void clean() {
    new BundleTransfer(kube, settings.delivery()).clean(() -> Usage.of(kube));
  }

  @Override
  public String location() {
    return "in the namespace " + kube.namespace();
  }

  @Override
  public void close() {
    katib.close();
    pool.close();
    ReaderPod.release(kube);
    kube.close();
  }

  /** A cluster may lack Katib, and a user may have the rights for only one way. */
  private <T> List<T> ofBoth(Supplier<Stream<T>> onKatib, Supplier<Stream<T>> inPools) {
    List<T> all = new ArrayList<>();
    KubeException refusal = null;
    try {
      onKatib.get().forEach(all::add);
    } catch (KubeException e) {
      if (e.code != 403 && e.code != 404) {
        throw e;
      }
      refusal = e;
    }
    try {
      inPools.get().forEach(all::add);
    } catch (KubeException e) {
      if (refusal != null || e.code != 403) {
        throw refusal == null || kube.lacks(Kind.EXPERIMENT, refusal) ? e : refusal;
      }
    }
    return all;
  }

  /**
   * How new experiments are to run.
   *
   * @param katib null for Katib where it is installed
   * @param katibOnly the options that the user has set, and that only Katib has
   */
  public record Way(@Nullable Boolean katib, List<String> katibOnly) {
    public boolean isPool() {
      return katib != null && !katib;
    }
  }
}
