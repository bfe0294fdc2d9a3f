package io.katib4j.tune.internal.cluster.katib;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.katib4j.Objective;
import io.katib4j.internal.Log;
import io.katib4j.tune.internal.Notices;
import io.katib4j.tune.internal.bundle.Bundle;
import io.katib4j.tune.internal.bundle.BundleCheck;
import io.katib4j.tune.internal.bundle.Bundler;
import io.katib4j.tune.internal.bundle.Platform;
import io.katib4j.tune.internal.cluster.delivery.BundleTransfer;
import io.katib4j.tune.internal.cluster.delivery.Placement;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.KubeObject;
import io.katib4j.tune.internal.search.Algorithms;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Takes a study from its objective to an Experiment that runs. */
final class Launch {
  private static final Duration VALIDATION = Duration.ofMinutes(1);

  private final ClusterSettings settings;
  private final Study study;
  private final Map<String, Path> files;
  private final Objective objective;

  Launch(ClusterSettings settings, Study study, Map<String, Path> files, Objective objective) {
    this.settings = settings;
    this.study = Algorithms.seeded(study);
    this.files = files;
    this.objective = objective;
  }

  /** Returns the Experiment as YAML, below comments that say what it needs. */
  String render() {
    ExperimentWriter writer = Admission.ideal(study, settings);
    writer.warnings().forEach(Log::warn);
    return withBundle(
        writer,
        bundle -> {
          Placement placement = Placement.planned(bundle, settings.delivery());
          ObjectNode experiment = writer.write(study.name(), placement);
          if (settings.login().namespace() != null) {
            experiment.withObject("/metadata").put("namespace", settings.login().namespace());
          }
          String needs =
              "# Nothing has been uploaded. Before this Experiment can run, there must be:\n"
                  + "# - the claim "
                  + placement.claim()
                  + (placement.inImage()
                      ? ", and the image " + placement.image()
                      : ", with the bundle " + placement.bundleId())
                  + ",\n# which tune() makes from the same spec, objective and options\n"
                  + (writer.ownService()
                      ? "# - Katib4j's pod, with the Deployment and Service "
                          + new ExperimentView(experiment).serviceName()
                          + ", which KatibClient.create() starts.\n"
                          + "# For kubectl, tune and render with katibSuggestions(true), which puts"
                          + " all that it needs in this file.\n"
                      : "")
                  + "# This file has the objective and env in a Secret. Keep it private. With"
                  + " kubectl use create, since apply copies it into an annotation.\n"
                  + "# Its key must be unique in the cluster, so with kubectl use each rendering"
                  + " once.\n";
          KubernetesSerialization yaml = new KubernetesSerialization();
          String text = needs + yaml.asYaml(experiment);
          ExperimentView view = new ExperimentView(experiment);
          List<HostObjects.Wanted> beside =
              new ArrayList<>(List.of(ObjectiveSecret.secret(view, sealed(bundle))));
          if (!writer.ownService()) {
            beside.addAll(new HostObjects(view, study).all());
          }
          for (HostObjects.Wanted wanted : beside) {
            ObjectNode each = wanted.json().get();
            if (settings.login().namespace() != null) {
              each.withObject("/metadata").put("namespace", settings.login().namespace());
            }
            text += yaml.asYaml(each);
          }
          return text;
        });
  }

  ClusterRun start(Kube kube, DbLink.Pool links) {
    Admission admission = new Admission(kube, settings);
    ExperimentWriter writer = admission.admit(study);
    ExperimentWriter other = admission.substitute(writer);
    if (other != null) {
      Notices.say(
          "Katib's tpe repeats points when trials end together, so its multivariate-tpe is tried.");
      ClusterRun run = start(kube, links, other);
      if (!isRefused(kube, run)) {
        return run;
      }
      run.delete();
    }
    return start(kube, links, writer);
  }

  private ClusterRun start(Kube kube, DbLink.Pool links, ExperimentWriter writer) {
    writer.warnings().forEach(Log::warn);
    return withBundle(
        writer,
        bundle -> {
          BundleCheck.run(bundle, study.resources().filled(study.constants()));
          ObjectNode sealed = sealed(bundle);
          return new BundleTransfer(kube, settings.delivery())
              .deliver(
                  bundle,
                  placement ->
                      new ClusterRun(
                          kube, settings, links, create(kube, writer, placement, sealed)));
        });
  }

  private ObjectNode sealed(Bundle bundle) throws IOException {
    return ObjectiveSecret.data(study, Files.readAllBytes(bundle.seal()));
  }

  private ExperimentView create(
      Kube kube, ExperimentWriter writer, Placement placement, ObjectNode sealed) {
    Set<String> taken =
        kube.list(ExperimentView.KIND, Map.of()).stream()
            .map(KubeObject::name)
            .collect(Collectors.toSet());
    List<ExperimentView> created = new ArrayList<>();
    study.claimName(
        name ->
            !taken.contains(name)
                && Optional.ofNullable(
                        new Submission(kube, settings)
                            .create(writer.write(name, placement), sealed))
                    .map(created::add)
                    .isPresent());
    return created.get(0);
  }

  /** Waits a while for the service's word on the algorithm. */
  private static boolean isRefused(Kube kube, ClusterRun run) {
    long start = kube.clock().nanos();
    SuggestionView suggestion = SuggestionView.NONE;
    while (!suggestion.is("Running")
        && !suggestion.is("Failed")
        && !kube.clock().passed(start, VALIDATION)
        && run.snapshot().obstacle() == null) {
      kube.pause(Duration.ofMillis(500));
      suggestion = SuggestionView.of(kube, run.name());
    }
    return suggestion.is("Failed");
  }

  private <T> T withBundle(ExperimentWriter writer, BundleUse<T> use) {
    Bundler.Cluster cluster =
        new Bundler.Cluster(
            new Platform(settings.delivery().images().architecture()),
            ExperimentWriter.declared(study));
    try (Bundle bundle =
        Bundler.build(study, writer.codecs().byName(), files, objective, cluster)) {
      return use.apply(bundle);
    } catch (IOException e) {
      throw Bundler.failure(e);
    }
  }

  private interface BundleUse<T> {
    T apply(Bundle bundle) throws IOException;
  }
}
