package io.katib4j.tune.internal.cluster.katib;

import io.katib4j.internal.trial.Conditions;
import io.katib4j.internal.trial.ParameterCodec;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Protocol;
import io.katib4j.tune.internal.spec.Study;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;

/** How each of a study's parameters is read from what Katib carries. */
record Codecs(Map<String, ParameterCodec> byName, Conditions conditions) {
  Codecs(Study study, Function<Dimension, ParameterCodec> codec) {
    this(new LinkedHashMap<>(), study.conditions());
    study.carried().forEach(each -> byName.put(each.name(), codec.apply(each)));
  }

  /**
   * Returns the active values in the order of declaration. One that no trial could read stays as it
   * is.
   */
  Map<String, String> decode(Map<String, String> carried) {
    Map<String, String> values = new LinkedHashMap<>();
    byName.forEach(
        (name, codec) -> {
          String text = carried.get(name);
          if (text != null) {
            try {
              values.put(name, codec.decode(text));
            } catch (IllegalArgumentException e) {
              values.put(name, text);
            }
          }
        });
    Map<String, String> active = conditions.active(values::get);
    carried.forEach(
        (name, text) -> {
          if (!byName.containsKey(name) && !name.equals(Protocol.REPEAT_PARAMETER)) {
            active.put(name, text);
          }
        });
    return active;
  }
}
