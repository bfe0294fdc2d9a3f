package io.katib4j.tune.internal.manifest;

import io.katib4j.internal.Names;
import java.util.regex.Pattern;

/** The rules of the names of images and Kubernetes objects, where placeholders are often left. */
final class NameRules {
  private static final Pattern IMAGE =
      Pattern.compile(
          "(([a-zA-Z0-9][-a-zA-Z0-9]*+(\\.[-a-zA-Z0-9]++)++|localhost|\\[[\\p{XDigit}:]++])(:\\d++)?/|[-a-zA-Z0-9]++:\\d++/)?"
              + "[a-z0-9]++((\\.|__?|-++|/)[a-z0-9]++)*+(:\\w[-\\w.]{0,127})?(@[a-z0-9]++:\\p{XDigit}{32,})?");
  private static final Pattern OBJECT = Pattern.compile("[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?");
  private static final Pattern NAMES_AN_OBJECT =
      Pattern.compile(
          "\\.(serviceAccountName|claimName|secretName|priorityClassName|runtimeClassName"
              + "|(secretKeyRef|configMapKeyRef|secretRef|configMapRef|configMap|(imagePullSecrets|volumes|volumeMounts|containers|initContainers)\\[\\d+])\\.name)$");

  private NameRules() {}

  static void check(Value root, Problems problems) {
    Value template = root.get("spec").get("trialTemplate");
    Value trial = template.get("trialSpec");
    object(root.get("metadata").get("namespace"), problems);
    object(template.get("configMap").get("configMapName"), problems);
    object(template.get("configMap").get("configMapNamespace"), problems);
    image(
        root.get("spec")
            .get("metricsCollectorSpec")
            .get("collector")
            .get("customCollector")
            .get("image"),
        problems);
    // Other kinds, such as workflows, fill in templates of their own.
    boolean plain = JobRules.hasDefaultConditions(trial.get("kind").text());
    trial
        .all()
        .filter(
            each ->
                each.json().isTextual()
                    && (plain || !(each.text().contains("{{") || each.text().contains("$("))))
        .forEach(
            each -> {
              if (each.path().endsWith(".image")
                  && each.path()
                      .matches(".*([cC]ontainers?|steps|script|trainer)(\\[\\d+])?\\.image")) {
                image(each, problems);
              } else if (NAMES_AN_OBJECT.matcher(each.path()).find()) {
                object(each, problems);
              }
            });
  }

  /** Returns whether these rules pass a name. A container's has further limits. */
  static boolean isObjectName(String name) {
    return OBJECT.matcher(name).matches();
  }

  private static void image(Value image, Problems problems) {
    // A parameter may stand for a digest, which a digit cannot.
    if (!image.text().contains("@") || !image.text().contains("${trialParameters.")) {
      expect(
          image,
          IMAGE,
          "an image reference, so no pod would start. Write one such as"
              + " registry.example.com/team/train:1, with its path in lower case",
          problems);
    }
  }

  private static void object(Value name, Problems problems) {
    expect(
        name,
        OBJECT,
        "a name that Kubernetes takes. Write the real one, in lowercase letters, digits and"
            + " hyphens",
        problems);
  }

  private static void expect(Value value, Pattern form, String wanted, Problems problems) {
    String text = TemplateRules.PLACEHOLDER.matcher(value.text()).replaceAll("0");
    if (!text.isEmpty() && (text.length() > 1_000 || !form.matcher(text).matches())) {
      problems.error(value, "is " + Names.quote(value.text()) + ", which is not " + wanted + ".");
    }
  }
}
