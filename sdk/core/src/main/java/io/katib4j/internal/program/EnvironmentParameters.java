package io.katib4j.internal.program;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.katib4j.KatibException;
import io.katib4j.Parameters;
import io.katib4j.internal.Settings;
import io.katib4j.internal.Values;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;

/** The parameters that a process finds in its environment. */
public final class EnvironmentParameters {
  /** Has them all, as in a URL's query. A shell would drop a variable named after some of them. */
  public static final String VARIABLE = "KATIB4J_PARAMETERS";

  private static final String TRAINER_PREFIX = "KUBEFLOW_TRAINER_OPT_";

  private EnvironmentParameters() {}

  /** Returns whether the environment is that of an OptimizationJob's trial. */
  public static boolean isOptimizationJob(Map<String, String> environment) {
    return environment.keySet().stream().anyMatch(name -> name.startsWith(TRAINER_PREFIX));
  }

  static String write(Map<String, String> parameters) {
    return parameters.entrySet().stream()
        .map(
            each ->
                URLEncoder.encode(each.getKey(), UTF_8)
                    + "="
                    + URLEncoder.encode(each.getValue(), UTF_8))
        .collect(joining("&"));
  }

  /** Returns those of a command's trial or of an OptimizationJob's, or throws if there are none. */
  public static Parameters read(Map<String, String> environment) {
    String all = environment.get(VARIABLE);
    Map<String, String> values = new LinkedHashMap<>();
    if (all != null) {
      for (String pair : all.split("&", -1)) {
        String[] parts = pair.split("=", 2);
        if (parts.length == 2) {
          values.put(URLDecoder.decode(parts[0], UTF_8), URLDecoder.decode(parts[1], UTF_8));
        }
      }
      return new Values(values);
    }
    new TreeMap<>(environment)
        .forEach(
            (name, value) -> {
              if (name.startsWith(TRAINER_PREFIX)) {
                values.put(name.substring(TRAINER_PREFIX.length()), value);
              }
            });
    if (values.isEmpty()) {
      throw new KatibException(
          "Cannot get the trial's parameters: "
              + (environment.containsKey(Settings.TRIAL_NAME)
                  ? "a hand-written Experiment passes them only as its template says. Read those"
                      + " arguments or variables."
                  : "this code runs in no trial of tune(), and no variable starts with "
                      + TRAINER_PREFIX
                      + ". Run it through tune(), Objective.command or an OptimizationJob, or in a"
                      + " test through FixedTrial."));
    }
    return new Values(values);
  }
}
