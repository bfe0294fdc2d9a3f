package io.katib4j.tune.internal.cluster.katib;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.KatibException;
import io.katib4j.tune.internal.Notices;
import io.katib4j.tune.internal.cluster.delivery.DeliverySettings;
import io.katib4j.tune.internal.cluster.delivery.Placement;
import io.katib4j.tune.internal.cluster.delivery.PodPreflight;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.KubeException;
import io.katib4j.tune.internal.search.Algorithms;
import io.katib4j.tune.internal.spec.AlgorithmSpec;
import io.katib4j.tune.internal.spec.Study;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Finds the Experiment that this cluster and this user's rights allow. Katib's webhook judges dry
 * runs, which finds most refusals before anything is uploaded.
 */
final class Admission {
  /** An algorithm that every install lists, for ours to run under where theirs is not. */
  private static final String ALWAYS_LISTED = "random";

  private final Kube kube;
  private final ClusterSettings settings;

  Admission(Kube kube, ClusterSettings settings) {
    this.kube = kube;
    this.settings = settings;
  }

  /** Returns the writer that a current Katib with no restrictions would get. */
  static ExperimentWriter ideal(Study study, ClusterSettings settings) {
    ExperimentWriter writer =
        ExperimentWriter.of(
            study, settings, !settings.katibSuggestions() && Algorithms.whyNotOurs(study) == null);
    writer.refuseHopeless();
    return writer;
  }

  ExperimentWriter admit(Study study) {
    ExperimentWriter writer = choose(study);
    ExperimentView draft = new ExperimentView(draft(writer));
    PodPreflight.check(
        kube, study.name(), draft.trialPod(), study.resources().workers(), draft.ownPod());
    String refusal =
        new HostPod(kube, draft, study).refusal(objects -> objects.own().subList(0, 1));
    if (refusal != null) {
      throw new KatibException(
          "Cannot start the experiment "
              + study.name()
              + ": its trials reach its pod by way of a Secret, and "
              + refusal
              + ". Get that right, which kubeflow-edit has.");
    }
    DbRoute.checkNetwork(kube, settings.dbManager());
    return writer;
  }

  private ExperimentWriter choose(Study study) {
    ExperimentWriter writer = accepted(ideal(study, settings));
    String whyNot = Algorithms.whyNotOurs(study);
    if (writer.ownService()) {
      String refusal =
          new HostPod(kube, new ExperimentView(draft(writer)), study).refusal(HostObjects::front);
      if (refusal == null) {
        return writer;
      }
      whyNot = "Katib4j's needs a Deployment and a Service (" + refusal + ")";
    }
    if (!settings.katibSuggestions()) {
      Notices.say("Katib's own service suggests the trials, because " + whyNot + ".");
    }
    return writer.ownService() ? stock(study) : writer;
  }

  /**
   * Returns a writer for another of Katib's services that lacks a fault of this one's, or null if
   * there is no need or no such service.
   */
  @Nullable ExperimentWriter substitute(ExperimentWriter writer) {
    AlgorithmSpec algorithm = writer.study().algorithm();
    if (!writer.repeatsParallelTrials()
        || !Set.of(AlgorithmSpec.SEED).containsAll(algorithm.settings().keySet())) {
      return null;
    }
    try {
      return stock(
          writer
              .study()
              .withAlgorithm(new AlgorithmSpec("multivariate-tpe", algorithm.settings())));
    } catch (KubeException e) {
      if (e.mayHeal()) {
        throw e;
      }
      return null;
    }
  }

  private ExperimentWriter stock(Study study) {
    ExperimentWriter writer = ExperimentWriter.of(study, settings, false);
    writer.refuseHopeless();
    return accepted(writer);
  }

  private ExperimentWriter accepted(ExperimentWriter writer) {
    try {
      kube.dryRun(ExperimentView.KIND, draft(writer));
      return writer;
    } catch (KubeException e) {
      if (writer.modern()
          && e.reason.matches("(?is).*(metrics ?collector kind|collector\\.kind).*")) {
        return accepted(writer.forOldKatib());
      }
      if (writer.ownService()
          && !writer.listedAs().equals(ALWAYS_LISTED)
          && e.reason.contains("Suggestion config")) {
        return accepted(writer.listedAs(ALWAYS_LISTED));
      }
      throw e;
    }
  }

  private ObjectNode draft(ExperimentWriter writer) {
    DeliverySettings delivery = settings.delivery();
    String image =
        requireNonNullElse(delivery.images().repository(), delivery.images().baseFor(17));
    return writer.write(
        writer.study().name(),
        new Placement(
            image, "bundle", false, delivery.storage().claim(), Set.of(), false, null, 0));
  }
}
