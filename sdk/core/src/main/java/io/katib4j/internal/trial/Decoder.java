package io.katib4j.internal.trial;

import static java.util.Objects.requireNonNull;

import java.io.Serializable;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Turns the arguments of a trial's JVM into its values. A pod's porter has it without the rest. */
public final class Decoder implements Serializable {
  /** Where a bundle's launcher has it. */
  public static final String RESOURCE = "katib4j-trial/decoder.ser";

  private static final long serialVersionUID = 1L;

  final Conditions conditions;
  private final LinkedHashMap<String, ParameterCodec> codecs;
  private final LinkedHashMap<String, String> constants;

  /** Takes how to read each argument, in the order of the arguments. */
  public Decoder(
      Map<String, ParameterCodec> codecs, Conditions conditions, Map<String, String> constants) {
    this.codecs = new LinkedHashMap<>(codecs);
    this.conditions = conditions;
    this.constants = new LinkedHashMap<>(constants);
  }

  /** Returns the active parameters, and then the constants. */
  public Map<String, String> decode(List<String> arguments) {
    if (arguments.size() != codecs.size()) {
      throw new IllegalArgumentException(
          "Expected a value for each of " + codecs.keySet() + ", but got " + arguments);
    }
    Map<String, String> values = new LinkedHashMap<>();
    Iterator<String> argument = arguments.iterator();
    codecs.keySet().forEach(name -> values.put(name, argument.next()));
    Map<String, String> active =
        conditions.active(
            name -> requireNonNull(codecs.get(name)).decode(requireNonNull(values.get(name))));
    active.putAll(constants);
    return active;
  }
}
