package io.katib4j.tune.internal.cluster.kube;

/**
 * Something that holds an experiment up.
 *
 * @param fatal whether it cannot heal, and so ends the wait
 */
public record Finding(String text, boolean fatal) {
  public static Finding note(String text) {
    return new Finding(text, false);
  }
}
