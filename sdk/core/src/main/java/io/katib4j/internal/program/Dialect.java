package io.katib4j.internal.program;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;

/** What a spec says of how a command prints its metrics and takes its parameters. */
public final class Dialect implements Serializable {
  private static final long serialVersionUID = 1L;

  static final Dialect PLAIN = new Dialect(List.of(), List.of());

  /** A metricPattern. This module has no library that matches in linear time. */
  public interface Form extends Serializable {
    /** Returns for each match where its name starts and ends, and where its value does. */
    List<int[]> find(String line);
  }

  final ArrayList<Form> forms;

  /** The parameters that are no booleans, though one of their choices may be true or false. */
  final ArrayList<String> texts;

  public Dialect(List<? extends Form> forms, List<String> texts) {
    this.forms = new ArrayList<>(forms);
    this.texts = new ArrayList<>(texts);
  }
}
