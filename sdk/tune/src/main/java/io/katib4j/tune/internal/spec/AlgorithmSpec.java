package io.katib4j.tune.internal.spec;

import java.util.LinkedHashMap;
import java.util.Map;

/** An algorithm's name and settings, as Katib spells them. */
public record AlgorithmSpec(String name, Map<String, String> settings) {
  /** Our own algorithm, which Katib does not know. */
  public static final String AUTO = "auto";

  public static final String SEED = "random_state";

  public AlgorithmSpec with(String setting, String value) {
    Map<String, String> more = new LinkedHashMap<>(settings);
    more.put(setting, value);
    return new AlgorithmSpec(name, more);
  }

  /** Returns a numeric setting that has been checked. */
  public double number(String setting, double fallback) {
    String text = settings.get(setting);
    return text == null ? fallback : Double.parseDouble(text);
  }
}
