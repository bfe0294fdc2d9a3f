package io.katib4j.tune.internal.cluster.katib;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.KatibException;
import io.katib4j.Objective;
import io.katib4j.internal.Log;
import io.katib4j.internal.Names;
import io.katib4j.tune.internal.cluster.delivery.PodOptions;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.KubeObject;
import io.katib4j.tune.internal.run.Run;
import io.katib4j.tune.internal.spec.Study;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Trials as Jobs on Katib, in one namespace. */
public final class KatibBackend {
  private final ClusterSettings settings;
  private final Kube kube;
  private final DbLink.Pool links = new DbLink.Pool();

  public KatibBackend(Kube kube, ClusterSettings settings) {
    this.settings = settings;
    this.kube = kube;
  }

  /** Returns the Experiment as YAML, as it would be for a current Katib. */
  public static String render(
      Study study, Map<String, Path> files, Objective objective, ClusterSettings settings) {
    return new Launch(settings, study, files, objective).render();
  }

  public Run start(Study study, Map<String, Path> files, Objective objective) {
    return new Launch(settings, study, files, objective).start(kube, links);
  }

  /** Submits a manifest's Experiment, unless {@code inPool} says that a pool has its name. */
  public Run create(
      ObjectNode experiment, List<JsonNode> beside, BiPredicate<Kube, String> inPool) {
    ExperimentView wanted = new ExperimentView(experiment);
    String named = wanted.namespace();
    String chosen = settings.login().namespace();
    if (!named.isEmpty() && chosen != null && !named.equals(chosen)) {
      throw new IllegalArgumentException(
          "The manifest's namespace is "
              + Names.quote(named)
              + ", but this client's is "
              + chosen
              + ". Remove one, or make them agree.");
    }
    Kube target = named.isEmpty() ? kube : kube.in(PodOptions.objectName("namespace", named));
    if (!target.namespace().equals(kube.namespace())) {
      Log.warn(
          "The manifest's namespace is "
              + named
              + ", and this client's get, list and delete look in "
              + kube.namespace()
              + ". To use them on it, connect with namespace(\""
              + named
              + "\").");
    }
    ExperimentView created =
        inPool.test(target, wanted.name())
            ? null
            : new Submission(target, settings).submit(experiment, beside);
    if (created == null) {
      throw new KatibException(
          "Cannot create the experiment "
              + wanted.name()
              + ": the namespace "
              + target.namespace()
              + " has one of that name. Attach to it with get(name), delete it, or rename yours.");
    }
    DbRoute.checkNetwork(target, settings.dbManager());
    return new ClusterRun(target, settings, links, created);
  }

  public @Nullable Run find(String name) {
    ExperimentView experiment = kube.get(ExperimentView.KIND, name);
    return experiment == null || experiment.isDeleted()
        ? null
        : new ClusterRun(kube, settings, links, experiment);
  }

  public Stream<String> names() {
    return kube.list(ExperimentView.KIND, Map.of()).stream()
        .filter(each -> !each.isDeleted())
        .map(KubeObject::name);
  }

  public void close() {
    links.close();
  }
}
