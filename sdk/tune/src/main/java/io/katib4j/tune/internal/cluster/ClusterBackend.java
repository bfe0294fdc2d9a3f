package io.katib4j.tune.internal.cluster;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.katib4j.KatibException;
import io.katib4j.Objective;
import io.katib4j.internal.Log;
import io.katib4j.internal.Names;
import io.katib4j.tune.internal.bundle.Bundle;
import io.katib4j.tune.internal.bundle.Bundler;
import io.katib4j.tune.internal.bundle.Platform;
import io.katib4j.tune.internal.bundle.Rehearsal;
import io.katib4j.tune.internal.run.Backend;
import io.katib4j.tune.internal.run.Run;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Trials as Jobs on Katib, in one namespace. */
public final class ClusterBackend implements Backend {
  private final ClusterSettings settings;
  private final Kube kube;

  public ClusterBackend(ClusterSettings settings) {
    this.settings = settings;
    this.kube = new Kube(settings.login());
  }

  /** Returns the Experiment as YAML, as it would be for a current Katib. */
  public static String render(
      Study study, Map<String, Path> files, Objective objective, ClusterSettings settings) {
    ExperimentWriter writer = new ExperimentWriter(study, settings, true);
    writer.check().forEach(Log::warn);
    try (Bundle bundle = bundle(study, writer, files, objective, settings)) {
      ObjectNode experiment = writer.write(study.name(), Placement.planned(bundle, settings));
      if (settings.login().namespace() != null) {
        experiment.withObject("/metadata").put("namespace", settings.login().namespace());
      }
      return new KubernetesSerialization().asYaml(experiment);
    } catch (IOException e) {
      throw cannotBundle(e);
    }
  }

  @Override
  public Run start(Study study, Map<String, Path> files, Objective objective) {
    ExperimentWriter writer = acceptedWriter(study);
    try (Bundle bundle = bundle(study, writer, files, objective, settings)) {
      Rehearsal.run(bundle, study.resources());
      Placement planned = Placement.planned(bundle, settings);
      if (planned.claim() == null) {
        return create(
            study, writer, planned.withImage(ImagePush.push(bundle, planned, settings.images())));
      }
      Placement placement = planned.withOneNode(Claims.ensure(kube, settings.storage()));
      // The helper stays until the Experiment exists, which keeps clean() away from the new files.
      try (HelperPod helper =
          HelperPod.start(
              kube, PodTemplates.placed(placement, settings), settings.startTimeout())) {
        new Volume(helper).upload(bundle);
        return create(study, writer, placement);
      }
    } catch (IOException e) {
      throw cannotBundle(e);
    }
  }

  @Override
  public Run create(ObjectNode experiment) {
    String named = experiment.at("/metadata/namespace").asText("");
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
    if (!target.namespace.equals(kube.namespace)) {
      Log.warn(
          "The manifest's namespace is "
              + named
              + ", and this client's get, list and delete look in "
              + kube.namespace
              + ". To use them on it, connect with namespace(\""
              + named
              + "\").");
    }
    try {
      return new ClusterRun(
          target, settings, target.create(Kube.Kind.EXPERIMENTS, experiment, false));
    } catch (KubeException e) {
      throw e.code == 409
          ? new KatibException(
              "Cannot create the experiment "
                  + Kube.nameOf(experiment)
                  + ": the namespace "
                  + target.namespace
                  + " has one of that name. Attach to it with get(name), delete it, or rename"
                  + " yours.",
              e)
          : e;
    }
  }

  @Override
  public @Nullable Run find(String name) {
    JsonNode experiment = kube.get(Kube.Kind.EXPERIMENTS, name);
    return experiment.isMissingNode() || Watched.isDeleted(experiment)
        ? null
        : new ClusterRun(kube, settings, experiment);
  }

  @Override
  public List<String> list() {
    return kube.list(Kube.Kind.EXPERIMENTS, "").stream()
        .filter(each -> !Watched.isDeleted(each))
        .map(Kube::nameOf)
        .toList();
  }

  @Override
  public void clean() {
    String claim = settings.storage().claim();
    if (kube.get(Kube.Kind.PERSISTENTVOLUMECLAIMS, claim).isMissingNode()) {
      return;
    }
    String image = requireNonNullElse(settings.images().base(), "eclipse-temurin:17-jre");
    Placement placement =
        new Placement(image, "", claim, Claims.ensure(kube, settings.storage()), false);
    try (HelperPod helper =
        HelperPod.start(kube, PodTemplates.placed(placement, settings), settings.startTimeout())) {
      String selector =
          PodTemplates.HELPER_LABEL
              + ","
              + PodTemplates.CLAIM_LABEL
              + "="
              + PodTemplates.claimLabel(claim);
      for (JsonNode pod : kube.list(Kube.Kind.PODS, Kube.labelled(selector))) {
        if (!Kube.nameOf(pod).equals(helper.name())
            && !Watched.isDeleted(pod)
            && pod.at("/status/phase").asText().matches("Pending|Running")) {
          throw new KatibException(
              "Cannot clean the claim "
                  + claim
                  + ": the pod "
                  + Kube.nameOf(pod)
                  + " is using it for an upload. Try again later, or delete that pod if its client"
                  + " has died.");
        }
      }
      List<JsonNode> experiments = kube.list(Kube.Kind.EXPERIMENTS, "");
      new Volume(helper)
          .clean(
              annotations(experiments, ExperimentWriter.BUNDLE),
              annotations(experiments, ExperimentWriter.KEY));
    }
  }

  @Override
  public String location() {
    return "in the namespace " + kube.namespace;
  }

  @Override
  public void close() {
    kube.close();
  }

  /** Has Katib's webhook judge a dry run, which finds most refusals before anything is uploaded. */
  private ExperimentWriter acceptedWriter(Study study) {
    ExperimentWriter writer = new ExperimentWriter(study, settings, true);
    writer.check().forEach(Log::warn);
    try {
      dryRun(study, writer);
    } catch (KubeException e) {
      if (!e.reason.matches("(?is).*(metrics ?collector kind|collector\\.kind).*")) {
        throw e;
      }
      writer = new ExperimentWriter(study, settings, false);
      dryRun(study, writer);
    }
    return writer;
  }

  private void dryRun(Study study, ExperimentWriter writer) {
    try {
      kube.create(
          Kube.Kind.EXPERIMENTS,
          writer.write(
              study.name(),
              new Placement("image", "bundle", settings.storage().claim(), true, false)),
          true);
    } catch (KubeException e) {
      // A name in use is found after the webhook has agreed.
      if (e.code != 409 && !e.reason.contains("does not support dry run")) {
        throw e;
      }
    }
  }

  private Run create(Study study, ExperimentWriter writer, Placement placement) {
    Set<String> taken = new HashSet<>(list());
    AtomicReference<JsonNode> created = new AtomicReference<>();
    study.claimName(
        name -> !taken.contains(name) && tryCreate(writer.write(name, placement), created));
    return new ClusterRun(kube, settings, requireNonNull(created.get()));
  }

  private boolean tryCreate(JsonNode experiment, AtomicReference<JsonNode> created) {
    try {
      created.set(kube.create(Kube.Kind.EXPERIMENTS, experiment, false));
      return true;
    } catch (KubeException e) {
      if (e.code != 409) {
        throw e;
      }
      // A request that was sent again, after its answer was lost, collides with itself.
      JsonNode existing = kube.get(Kube.Kind.EXPERIMENTS, Kube.nameOf(experiment));
      created.set(existing);
      return ExperimentReader.annotation(existing, ExperimentWriter.KEY)
          .equals(ExperimentReader.annotation(experiment, ExperimentWriter.KEY));
    }
  }

  private static Bundle bundle(
      Study study,
      ExperimentWriter writer,
      Map<String, Path> files,
      Objective objective,
      ClusterSettings settings)
      throws IOException {
    return Bundler.build(
        study, writer.codecs(), files, objective, new Platform(settings.images().architecture()));
  }

  private static Set<String> annotations(List<JsonNode> experiments, String name) {
    return experiments.stream()
        .map(each -> ExperimentReader.annotation(each, name))
        .collect(Collectors.toSet());
  }

  private static KatibException cannotBundle(IOException e) {
    return new KatibException(
        "Cannot bundle the objective: "
            + e
            + ". Check that its files can be read, and the room in java.io.tmpdir.",
        e);
  }
}
