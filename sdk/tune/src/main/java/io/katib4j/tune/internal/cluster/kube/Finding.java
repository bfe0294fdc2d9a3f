package io.katib4j.tune.internal.cluster.kube;

/**
 * Something that holds an experiment up.
 *
 * @param fatal whether it cannot heal, and so ends the wait
 * @param overQuota whether a pod waits for room in the namespace's quota
 */
public record Finding(String text, boolean fatal, boolean overQuota) {
  public Finding(String text, boolean fatal) {
    this(text, fatal, false);
  }

  public static Finding note(String text) {
    return new Finding(text, false);
  }
}
