package io.katib4j.tune.internal.manifest;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.internal.Log;
import io.katib4j.tune.ManifestProblem;
import io.katib4j.tune.internal.search.StudyCheck;
import io.katib4j.tune.internal.spec.KatibRules;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A file that should hold Experiments, and all its problems. */
public final class Manifest {
  /** The largest request that an API server takes. */
  static final int MAX_BYTES = 3 << 20;

  private static final String KEY = "/metadata/labels/katib4j.io~1key";

  private final Problems problems = new Problems();
  private final List<Value> experiments = new ArrayList<>();
  private final List<Value> others = new ArrayList<>();

  private Manifest() {}

  public static Manifest read(Path file) {
    return read(Documents.bytes(file));
  }

  public static Manifest read(String text) {
    return read(text.getBytes(UTF_8));
  }

  public static Manifest read(byte[] bytes) {
    Manifest manifest = new Manifest();
    manifest.check(bytes);
    return manifest;
  }

  public List<ManifestProblem> problems() {
    return problems.byLine();
  }

  /** Returns the objects that were rendered with the Experiment, which a client makes anew. */
  public List<JsonNode> beside() {
    String key = experiments.get(0).json().at(KEY).asText();
    return others.stream()
        .filter(
            other ->
                !key.isEmpty()
                    && other.json().at(KEY).asText().equals(key)
                    && other.get("kind").text().matches("Job|Secret|Service"))
        .<JsonNode>map(Value::json)
        .toList();
  }

  /**
   * Logs the warnings, and returns the one Experiment without what a server has added to it.
   *
   * @throws IllegalArgumentException if there is an error, or anything else in the file
   */
  public ObjectNode toSubmit() {
    if (problems().stream().anyMatch(ManifestProblem::isError)) {
      StudyCheck.refuse(
          "The manifest", problems().stream().map(problem -> "line " + problem).toList());
    }
    if (experiments.size() + others.size() - beside().size() > 1) {
      throw new IllegalArgumentException(
          "Cannot create the manifest: it holds "
              + (experiments.size() + others.size())
              + " objects, and create takes one Experiment alone. Split it, or use kubectl apply"
              + " and then get(name).");
    }
    problems().forEach(problem -> Log.warn("The manifest's line " + problem));
    ObjectNode experiment = experiments.get(0).json().deepCopy();
    experiment.remove("status");
    experiment
        .withObject("/metadata")
        .remove(
            List.of(
                "uid",
                "resourceVersion",
                "generation",
                "creationTimestamp",
                "managedFields",
                "selfLink"));
    return experiment;
  }

  private void check(byte[] bytes) {
    Documents.read(bytes, problems).forEach(this::sort);
    experiments.forEach(experiment -> ExperimentRules.check(experiment, problems));
    if (experiments.isEmpty() && problems().isEmpty()) {
      problems.add(
          1,
          true,
          "There is no Katib Experiment here. It needs apiVersion: "
              + KatibRules.API_VERSION
              + " and kind: Experiment.");
    }
  }

  private void sort(Value document) {
    String kind = document.get("kind").text();
    String version = document.get("apiVersion").text();
    if (kind.equals("List") || kind.equals("ExperimentList")) {
      document.get("items").items().forEach(this::sort);
    } else if (document.get("spec").get("trialTemplate").exists()
        || (kind.equals("Experiment")
            && (version.contains("kubeflow") || !version.contains("/")))) {
      experiments.add(document);
    } else if (document.exists()) {
      others.add(document);
    }
  }
}
