package io.katib4j.tune.internal.manifest;

import io.katib4j.internal.Names;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The rules of a trial template: where it comes from, and how parameters get into it. */
final class TemplateRules {
  static final Pattern PLACEHOLDER = Pattern.compile("\\$\\{trialParameters\\.([^}]{1,500})}");
  private static final Pattern METADATA =
      Pattern.compile(
          "\\$\\{trialSpec\\.(?:Name|Namespace|Kind|APIVersion|(Labels|Annotations)\\[([^\\]]+)])}");

  private final Value spec;
  private final Value template;
  private final Value trial;
  private final Problems problems;

  private TemplateRules(Value spec, Problems problems) {
    this.spec = spec;
    this.template = spec.get("trialTemplate");
    this.trial = template.get("trialSpec");
    this.problems = problems;
  }

  static void check(Value spec, Problems problems) {
    if (problems.require(spec.get("trialTemplate"), "Add it, with the Job that each trial runs.")) {
      TemplateRules rules = new TemplateRules(spec, problems);
      rules.source();
      rules.references();
      if (rules.trial.exists()) {
        rules.placeholders();
        JobRules.check(rules.template, problems);
      }
    }
  }

  private void source() {
    problems.require(template.get("primaryContainerName"), "Name the container that trains.");
    Value stored = template.get("configMap");
    if (trial.exists() == stored.exists()) {
      problems.error(
          template,
          "needs exactly one of trialSpec and configMap. "
              + (stored.exists() ? "Remove one." : "Add one."));
    } else if (stored.exists()) {
      for (String field : List.of("configMapName", "configMapNamespace", "templatePath")) {
        problems.require(
            stored.get(field),
            "A configMap needs configMapName, configMapNamespace and templatePath.");
      }
    }
    if ((stored.exists() || !trial.get("kind").isBlank())
        && !JobRules.hasDefaultConditions(trial.get("kind").text())) {
      for (String field : List.of("successCondition", "failureCondition")) {
        problems.require(
            template.get(field),
            "Katib has defaults only for an inline Job, TFJob, PyTorchJob, XGBoostJob, MPIJob or"
                + " TrainJob. Add a GJSON path into the trial's status.");
      }
    }
  }

  private void references() {
    Value list = template.get("trialParameters");
    if (!problems.require(list, "List each parameter there, with a name and a reference.")) {
      return;
    }
    Map<String, Value> parameters = new LinkedHashMap<>();
    spec.get("parameters").items().forEach(each -> parameters.put(each.get("name").text(), each));
    Set<String> references = new HashSet<>();
    Set<String> names = new HashSet<>();
    Set<String> meant = new HashSet<>();
    for (Value each : list.items()) {
      Value name = each.get("name");
      Value reference = each.get("reference");
      unique(name, names);
      unique(reference, references);
      if (name.text().contains("{") || name.text().contains("}")) {
        problems.error(
            name,
            "holds a brace. Write the bare name here, and ${trialParameters.NAME} in the"
                + " template.");
      }
      String target = reference.text();
      if (target.contains("${trialSpec.")) {
        metadata(reference);
      } else if (!target.isEmpty()
          && !parameters.isEmpty()
          && !parameters.containsKey(target)
          && !problems.isFull()) {
        Collection<String> candidates = problems.candidates(target, parameters.keySet());
        meant.add(Names.nearest(target, candidates));
        problems.error(
            reference,
            "is "
                + Names.quote(target)
                + ", which matches no parameter. Use a name from spec.parameters."
                + Names.suggestion(target, candidates));
      }
    }
    parameters.forEach(
        (name, parameter) -> {
          if (!name.isEmpty() && !references.contains(name) && !meant.contains(name)) {
            problems.error(
                parameter,
                "is "
                    + Names.quote(name)
                    + ", which no trial parameter refers to, so Katib would never start a trial."
                    + " Add it to trialParameters and use it, or remove it.");
          }
        });
  }

  private void unique(Value value, Set<String> seen) {
    if (problems.require(value, "Each trial parameter needs a name and a reference.")
        && !seen.add(value.text())) {
      problems.error(
          value,
          "repeats "
              + Names.quote(value.text())
              + ". List it once; a placeholder can be used many times.");
    }
  }

  private void metadata(Value reference) {
    Matcher matcher = METADATA.matcher(reference.text());
    if (!matcher.find()) {
      problems.error(
          reference,
          "is "
              + Names.quote(reference.text())
              + ", but after ${trialSpec. must come Name, Namespace, Kind, APIVersion, Labels[KEY]"
              + " or Annotations[KEY].");
    } else if (matcher.group(1) != null && trial.exists()) {
      Value map = trial.get("metadata").get(matcher.group(1).toLowerCase(Locale.ROOT));
      if (!map.get(matcher.group(2)).exists()) {
        problems.error(
            reference,
            "names "
                + Names.quote(matcher.group(2))
                + ", so Katib would never start a trial unless "
                + map.path()
                + " has it. Add it there.");
      }
    }
  }

  private void placeholders() {
    Map<String, Value> declared = new LinkedHashMap<>();
    template.get("trialParameters").items().stream()
        .map(each -> each.get("name"))
        .filter(name -> !name.text().isEmpty())
        .forEach(name -> declared.put(name.text(), name));
    Set<String> used = new HashSet<>();
    for (Value value : trial.all().toList()) {
      // Katib replaces in the template's JSON text, so also in keys.
      Matcher matcher =
          PLACEHOLDER.matcher(value.text() + " " + String.join(" ", value.keys().keySet()));
      while (matcher.find() && !problems.isFull()) {
        String name = matcher.group(1);
        used.add(name);
        if (!declared.containsKey(name)) {
          problems.error(
              value,
              "uses the placeholder "
                  + Names.quote(name)
                  + ", which trialParameters does not list. Add it there."
                  + Names.suggestion(name, problems.candidates(name, declared.keySet())));
        }
      }
      if (value.text().contains("${trialSpec.")) {
        problems.warning(
            value,
            "holds ${trialSpec...}, which Katib replaces only as a trial parameter's reference. Add"
                + " one, and use its placeholder here.");
      }
    }
    declared.forEach(
        (name, value) -> {
          if (!used.contains(name)) {
            problems.error(
                value,
                "is never used. Put "
                    + Names.quote("${trialParameters." + name + "}")
                    + " in trialSpec, or remove it.");
          }
        });
  }
}
