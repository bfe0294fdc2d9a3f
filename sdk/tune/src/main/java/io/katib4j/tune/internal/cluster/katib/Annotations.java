package io.katib4j.tune.internal.cluster.katib;

/** The annotations that Katib4j keeps on an Experiment. */
final class Annotations {
  static final int FORMAT_VERSION = 4;

  static final String FORMAT = "katib4j.io/format";

  /** The study without the values of its variables, so that any client can decode the trials. */
  static final String SPEC = "katib4j.io/spec";

  /** Each parameter's {@link Encoding}, by name. */
  static final String ENCODING = "katib4j.io/encoding";

  /** A random name by which its host knows its trials, and the volume its folder. Also a label. */
  static final String KEY = "katib4j.io/key";

  static final String BUNDLE = "katib4j.io/bundle";

  /** {@link #IN_IMAGE} if the image has the bundle, and otherwise {@code volume}. */
  static final String DELIVERY = "katib4j.io/delivery";

  static final String IN_IMAGE = "image";

  /** The claim that its host mounts. Absent if it has none. */
  static final String CLAIM = "katib4j.io/claim";

  /** Present if that claim can be mounted on one node only. */
  static final String ONE_NODE = "katib4j.io/claim-on-one-node";

  /** Present if its host is a pod with no Job and no Service, as its user may not create those. */
  static final String BARE = "katib4j.io/bare-host";

  /** Who suggests the trials: {@link #OWN_SERVICE}, or else Katib. */
  static final String SERVICE = "katib4j.io/service";

  static final String OWN_SERVICE = "katib4j";

  /** When it was stopped, in milliseconds since 1970. Absent unless it is stopped now. */
  static final String STOPPED = "katib4j.io/stopped-at";

  /** How long it was stopped before, in all. */
  static final String PAUSED = "katib4j.io/paused-millis";

  /** The time budget in milliseconds, if it has been changed since {@link #SPEC} was written. */
  static final String TIME_BUDGET = "katib4j.io/time-budget-millis";

  private Annotations() {}
}
