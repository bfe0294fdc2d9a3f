package io.katib4j.tune.internal.cluster.delivery;

/** The memory of our own pods, in MiB: what each asks for, and what it may use. */
public enum PodSize {
  RELAY(64, 128),
  HELPER(64, 256),
  SERVICE(128, 384);

  final int least;
  final int most;

  PodSize(int least, int most) {
    this.least = least;
    this.most = most;
  }
}
