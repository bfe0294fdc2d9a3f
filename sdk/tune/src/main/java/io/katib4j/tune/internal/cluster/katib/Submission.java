package io.katib4j.tune.internal.cluster.katib;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.KubeException;
import io.katib4j.tune.internal.spec.Study;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Creates Experiments, after their pod if they have one. Null means a name in use. */
record Submission(Kube kube, ClusterSettings settings) {

  /** Creates one of ours, given the data of its {@link ObjectiveSecret Secret} . */
  @Nullable ExperimentView create(ObjectNode experiment, @Nullable JsonNode sealed) {
    ExperimentView wanted = new ExperimentView(experiment);
    Supplier<@Nullable ExperimentView> creator =
        () -> Creation.once(kube, ExperimentView.KIND, experiment);
    if (wanted.format() < Annotations.FORMAT_VERSION) {
      throw new IllegalArgumentException(
          "Cannot create the manifest: an earlier release rendered it. Render it again.");
    }
    Study study = new ExperimentReader(wanted).first();
    if (sealed == null) {
      throw new IllegalArgumentException(
          "Cannot create the manifest: it lacks the Secret "
              + ObjectiveSecret.name(wanted.name())
              + ", which holds its objective. Pass all that Manifests.render gave, or call"
              + " tune().");
    }
    if (new HostPod(kube, wanted, study).refusal(HostObjects::own) != null) {
      experiment.withObject("/metadata/annotations").put(Annotations.BARE, "true");
    }
    return new HostPod(kube, wanted, study)
        .startWith(
            creator, settings.delivery().startTimeout(), ObjectiveSecret.secret(wanted, sealed));
  }

  /**
   * Creates a manifest's. One that was rendered gets a new key, as it may have been used before.
   */
  @Nullable ExperimentView submit(ObjectNode manifest, List<JsonNode> beside) {
    JsonNode sealed =
        beside.stream()
            .map(each -> each.path("data"))
            .filter(data -> data.has(ObjectiveSecret.OBJECTIVE))
            .findFirst()
            .orElse(null);
    ExperimentView wanted = new ExperimentView(manifest);
    try {
      return wanted.label(Annotations.KEY).isEmpty()
          ? kube.create(ExperimentView.KIND, manifest)
          : create(
              (ObjectNode)
                  Json.MAPPER.readTree(
                      manifest
                          .toString()
                          .replace(wanted.label(Annotations.KEY), ExperimentWriter.newKey())),
              sealed);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    } catch (KubeException e) {
      if (e.code != 409) {
        throw e;
      }
      return null;
    }
  }
}
