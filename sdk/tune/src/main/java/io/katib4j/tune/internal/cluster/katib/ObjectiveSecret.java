package io.katib4j.tune.internal.cluster.katib;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Maps;
import io.katib4j.internal.Log;
import io.katib4j.internal.trial.SealedObjective;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.cluster.delivery.PorterPod;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.KubeException;
import io.katib4j.tune.internal.cluster.kube.KubeObject;
import io.katib4j.tune.internal.spec.Invocation;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The Secret with an experiment's {@code env}, its command and its objective's {@link
 * SealedObjective}. Unlike the host's, it cannot be made again, so it lasts as long as the
 * Experiment.
 */
public final class ObjectiveSecret {
  static final String OBJECTIVE = PorterPod.OBJECTIVE;

  private static final String COMMAND = "command";
  private static final String ENV = PorterPod.ENV;

  private ObjectiveSecret() {}

  public static String name(String experiment) {
    return ExperimentView.hostName(experiment) + "-seal";
  }

  /** Returns the Secret's {@code data}. */
  public static ObjectNode data(Study study, byte[] objective) {
    Base64.Encoder base64 = Base64.getEncoder();
    ObjectNode data = Json.object().put(OBJECTIVE, base64.encodeToString(objective));
    study
        .resources()
        .env()
        .forEach(
            (name, value) -> data.put(ENV + name, base64.encodeToString(value.getBytes(UTF_8))));
    if (study.command() != null) {
      data.put(
          COMMAND, base64.encodeToString(Json.tree(study.command()).toString().getBytes(UTF_8)));
    }
    return data;
  }

  static HostObjects.Wanted secret(ExperimentView experiment, JsonNode data) {
    String name = name(experiment.name());
    ObjectNode secret = Kind.SECRET.blank().put("immutable", true).set("data", data);
    secret.putObject("metadata").put("name", name).set("labels", Json.tree(experiment.labels()));
    return new HostObjects.Wanted(Kind.SECRET, name, secret::deepCopy);
  }

  /** Returns a study as anybody may read it: its variables have their names, and no values. */
  public static Study blanked(Study study) {
    return study
        .withEnv(Maps.transformValues(study.resources().env(), value -> ""))
        .withCommand(study.command() == null ? null : Invocation.SEALED);
  }

  static Study opened(Kube kube, ExperimentView experiment, Study study) {
    return experiment.isSealed() ? opened(kube, experiment.name(), experiment.key(), study) : study;
  }

  /** Puts the values back, or leaves the variables out if this user cannot have them. */
  public static Study opened(Kube kube, String experiment, String key, Study study) {
    if (study.resources().env().isEmpty() && study.command() == null) {
      return study;
    }
    KubeObject secret = KubeException.unless(403, () -> find(kube, experiment, key));
    Map<String, String> env = new LinkedHashMap<>();
    if (secret == null) {
      Log.warn(
          "The spec of "
              + experiment
              + " comes without its env and command, as this user cannot read the Secret "
              + name(experiment)
              + ". Its results are whole.");
    } else {
      JsonNode data = secret.edit().path("data");
      for (String name : study.resources().env().keySet()) {
        env.put(
            name, new String(Base64.getDecoder().decode(data.path(ENV + name).asText("")), UTF_8));
      }
      if (data.has(COMMAND)) {
        return study.withEnv(env).withCommand(command(data.path(COMMAND).asText()));
      }
    }
    return study.withEnv(env);
  }

  private static Invocation command(String sealed) {
    try {
      return Json.MAPPER.readValue(Base64.getDecoder().decode(sealed), Invocation.class);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static @Nullable String loss(Kube kube, ExperimentView experiment) {
    return experiment.isSealed() ? loss(kube, experiment.name(), experiment.key()) : null;
  }

  /** Returns why no trial can start if the Secret is gone, or else null. */
  public static @Nullable String loss(Kube kube, String experiment, String key) {
    return find(kube, experiment, key) != null
        ? null
        : "Cannot run the trials of "
            + experiment
            + ": the Secret "
            + name(experiment)
            + ", which holds their objective, is gone. Start another experiment, with"
            + " startFrom(its result).";
  }

  /** Removes it, also where kubectl has made it with no owner. */
  static void remove(Kube kube, ExperimentView experiment) {
    if (experiment.isSealed() && find(kube, experiment.name(), experiment.key()) != null) {
      kube.discard(Kind.SECRET, name(experiment.name()));
    }
  }

  /** A namesake's does not count. */
  private static @Nullable KubeObject find(Kube kube, String experiment, String key) {
    KubeObject secret = kube.get(Kind.SECRET, name(experiment));
    return secret != null && secret.label(Annotations.KEY).equals(key) ? secret : null;
  }
}
