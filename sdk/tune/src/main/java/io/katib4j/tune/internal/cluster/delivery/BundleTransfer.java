package io.katib4j.tune.internal.cluster.delivery;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.KatibException;
import io.katib4j.internal.Log;
import io.katib4j.tune.internal.Notices;
import io.katib4j.tune.internal.bundle.Bundle;
import io.katib4j.tune.internal.cluster.kube.Claim;
import io.katib4j.tune.internal.cluster.kube.Finding;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.Pod;
import io.katib4j.tune.internal.cluster.kube.PodRejection;
import io.katib4j.tune.internal.cluster.kube.Startup;
import io.katib4j.tune.internal.run.Outputs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Takes bundles to one namespace, brings outputs back, and clears both away. */
public final class BundleTransfer {
  private final Kube kube;
  private final DeliverySettings settings;

  public BundleTransfer(Kube kube, DeliverySettings settings) {
    this.kube = kube;
    this.settings = settings;
  }

  /** Delivers a bundle, and keeps {@link #clean} away from it until {@code use} returns. */
  public <T> T deliver(Bundle bundle, Function<Placement, T> use) throws IOException {
    PodPreflight.checkGpu(bundle, settings);
    Placement planned = Placement.planned(bundle, settings);
    long disk = PodPreflight.disk(kube, settings, bundle.size());
    String image =
        planned.inImage() ? ImagePush.push(bundle, planned, settings.images()) : planned.image();
    Placement placement = planned.withImage(image, disk);
    String claim = settings.storage().claim();
    Set<String> oneNode = ownClaimsForOneNode();
    HelperPod helper = null;
    try {
      try {
        if (Claims.ensure(kube, settings.storage())) {
          oneNode.add(claim);
        }
        helper = startWriter(onClaim(image, oneNode.contains(claim)));
      } catch (Claims.Unavailable e) {
        if (!planned.inImage() || settings.storage().given() != null) {
          throw e;
        }
        Notices.say(
            "This experiment has no claim, so its outputs, steps and undeclared metrics end with"
                + " its pods. "
                + e.getMessage());
        return use.apply(placement.withClaims(null, oneNode, lender(image, bundle)));
      }
      String lender =
          CopiedJava.lender(kube, settings, image, bundle.javaVersion(), helper.shell());
      Volume volume = new Volume(helper.shell(), kube.clock());
      if (planned.inImage()) {
        volume.prepareOutputs();
      } else {
        volume.upload(bundle);
      }
      return use.apply(placement.withClaims(claim, oneNode, lender));
    } finally {
      if (helper != null) {
        helper.close();
      }
    }
  }

  private @Nullable String lender(String image, Bundle bundle) {
    PodTemplate bare = PodTemplate.placed(image, settings).apart();
    try (HelperPod probe = HelperPod.start(kube, bare, settings.startTimeout())) {
      return CopiedJava.lender(kube, settings, image, bundle.javaVersion(), probe.shell());
    } catch (Claims.Unavailable e) {
      // An image with no shell can only be one that has Java.
      return null;
    }
  }

  /** Returns what a trial of {@code template} wrote on the volume, to be copied. */
  public Outputs.Source output(PodTemplate template, String key, String trial) {
    return target ->
        ReaderPod.with(
            kube,
            template,
            settings.startTimeout(),
            shell -> {
              new Volume(shell, kube.clock())
                  .download(template.outputsOnVolume() + "/" + key + "/" + trial, target);
              return target;
            });
  }

  /**
   * Copies some files of an experiment's folder of outputs. One that is missing arrives empty.
   *
   * @param host a shell in a running pod that has the outputs mounted, or null to start a helper
   */
  public void fetchFiles(
      PodTemplate template, String key, @Nullable PodShell host, List<String> names, Path target)
      throws IOException {
    this.<Path, IOException>inFolder(
        template,
        key,
        host,
        folder ->
            shell -> {
              new Volume(shell, kube.clock()).download(folder, names, target);
              return target;
            });
  }

  /**
   * Runs a script in an experiment's folder, if there is one, and returns what it printed.
   *
   * @param host as for {@link #fetchFiles}
   */
  public String read(PodTemplate template, String key, @Nullable PodShell host, String script) {
    return inFolder(
        template,
        key,
        host,
        folder ->
            shell ->
                shell.run(
                    "read the experiment",
                    "[ -d %s ] || exit 0\ncd %<s\n%s".formatted(Volume.quote(folder), script)));
  }

  private <T, E extends Exception> T inFolder(
      PodTemplate template,
      String key,
      @Nullable PodShell host,
      Function<String, ReaderPod.Reading<T, E>> reading)
      throws E {
    return host != null
        ? reading.apply(PodTemplate.outputFolder(key, "")).through(host)
        : ReaderPod.with(
            kube,
            template,
            settings.startTimeout(),
            reading.apply(template.outputsOnVolume() + "/" + key));
  }

  /**
   * Frees the volume of what is not in use.
   *
   * @param inUse asked once no upload can be under way
   */
  public void clean(Supplier<InUse> inUse) {
    String claim = settings.storage().claim();
    if (kube.get(Kind.CLAIM, claim) == null) {
      return;
    }
    try (HelperPod helper =
        HelperPod.start(
            kube,
            onClaim(settings.images().baseFor(17), Claims.ensure(kube, settings.storage())),
            settings.startTimeout())) {
      String other = otherHelper(claim, helper);
      if (other != null) {
        throw new KatibException(
            "Cannot clean the claim "
                + claim
                + ": the pod "
                + other
                + " is using it for an upload. Try again later, or delete that pod if its client"
                + " has died.");
      }
      InUse kept = inUse.get();
      new Volume(helper.shell(), kube.clock()).clean(kept.bundles(), kept.keys());
    }
  }

  /**
   * Removes a deleted experiment's outputs from its claim, and its bundle unless another has that.
   * Its pods must have ended. If this fails it only warns, as {@link #clean} can do it later.
   *
   * @param template one that is {@link PodTemplate#onClaim on the claim}, if there is any
   * @param inUse what the other experiments refer to, asked once no upload can be under way
   */
  public void free(PodTemplate template, String key, String bundleId, Supplier<InUse> inUse) {
    String claim = template.claim();
    try {
      Claim found = claim == null ? null : kube.get(Kind.CLAIM, claim);
      if (found == null || found.isDeleted()) {
        return;
      }
      try (HelperPod helper = HelperPod.start(kube, template, settings.startTimeout())) {
        Volume volume = new Volume(helper.shell(), kube.clock());
        volume.freeOutputs(key);
        // An upload under way may count on the bundle's files.
        if (otherHelper(found.name(), helper) == null
            && !inUse.get().bundles().contains(bundleId)) {
          volume.freeBundle(bundleId);
        }
      }
    } catch (KatibException e) {
      Log.warn(
          "The deleted experiment's files stay on the claim "
              + claim
              + " until clean() is called. "
              + e.getMessage());
    }
  }

  private @Nullable String otherHelper(String claim, HelperPod ours) {
    return kube
        .list(Kind.POD, Map.of(PodTemplate.CLAIM_LABEL, PodTemplate.claimLabel(claim)))
        .stream()
        .filter(pod -> pod.isLive() && pod.label(HelperPod.LABEL).equals("true"))
        .map(Pod::name)
        .filter(name -> !name.equals(ours.name()))
        .findFirst()
        .orElse(null);
  }

  /** Returns the claims that the user has the trials mount, and that hold them to one node. */
  private Set<String> ownClaimsForOneNode() {
    Set<String> oneNode = new HashSet<>();
    for (String name : PodTemplate.placed("", settings).claims()) {
      Claim claim = kube.get(Kind.CLAIM, name);
      if (claim != null && Claims.isForOneNode(claim)) {
        oneNode.add(name);
        Notices.say(
            "The trials mount the claim "
                + name
                + ", which one node at a time can, so they all run there. To use more nodes, mount"
                + " one that is ReadWriteMany or ReadOnlyMany, or ship the data with file(...).");
      }
    }
    return oneNode;
  }

  private PodTemplate onClaim(String image, boolean oneNode) {
    return PodTemplate.placed(image, settings)
        .apart()
        .onClaim(settings.storage().claim(), true, oneNode);
  }

  /** A claim of the user's that we cannot write on is regrouped only while it has no files. */
  private HelperPod startWriter(PodTemplate template) {
    ObjectNode pod = HelperPod.describe(template);
    if (settings.storage().given() == null) {
      return HelperPod.start(kube, pod, settings.startTimeout());
    }
    // With a grace period, a deleted pod stays until its node has unmounted the volume.
    pod.withObject("/spec").put("terminationGracePeriodSeconds", 1);
    HelperPod helper = HelperPod.start(kube, pod.deepCopy(), settings.startTimeout());
    String access = "unknown";
    try {
      access = helper.shell().run("look at the claim", Volume.ACCESS).strip();
    } finally {
      if (!access.isEmpty()) {
        helper.close();
      }
    }
    if (access.isEmpty()) {
      return helper;
    }
    if (!access.equals("empty")) {
      throw new KatibException(
          "Cannot write on the claim " + template.claim() + ". " + PodRejection.OPEN_CLAIM);
    }
    // A local volume is regrouped only for the first pod that mounts it.
    Startup wait = new Startup(kube, "prepare the claim", helper.name(), settings.startTimeout());
    while (kube.get(Kind.POD, helper.name()) != null) {
      wait.pause(Finding.note("The pod " + helper.name() + " has yet to let go of the claim."));
    }
    PodTemplate.regroup(pod);
    return HelperPod.start(kube, pod, settings.startTimeout());
  }

  /** The ids of bundles and the keys of outputs that experiments refer to. */
  public record InUse(Set<String> bundles, Set<String> keys) {}
}
