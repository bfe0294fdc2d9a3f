package io.katib4j.tune.internal.cluster;

/**
 * Something that holds an experiment up.
 *
 * @param fatal whether it cannot heal, and so ends the wait
 */
record Finding(String text, boolean fatal) {
  static Finding note(String text) {
    return new Finding(text, false);
  }
}
