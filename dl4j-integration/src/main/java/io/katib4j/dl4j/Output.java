package io.katib4j.dl4j;

/** What a model says of one of its outputs: what its numbers mean, and where its columns lie. */
final class Output {
  /** The axis of an output whose model does not tell it. */
  static final int ANY_AXIS = Integer.MIN_VALUE;

  enum Kind {
    /** One of the columns is right. */
    CLASSES,
    /** Each column is a yes or a no. */
    TAGS,
    /** Each column is a number, though the labels may all be 0 or 1. */
    NUMBERS,
    /** The columns do not answer to the labels', as in a detector, so there is only a loss. */
    OPAQUE
  }

  /** The range of the predictions. */
  enum Scale {
    /** From 0 to 1. */
    UNIT,
    /** Any number, where more than 0 means yes. For classes, what a softmax would be given. */
    SCORE,
    /** Any number, in the labels' own units. */
    LINEAR,
    OTHER
  }

  final String name;
  final Kind kind;
  final Scale scale;

  /** The axis of the columns, where -1 is the last. */
  final int axis;

  Output(String name, Kind kind, Scale scale, int axis) {
    this.name = name;
    this.kind = kind;
    this.scale = scale;
    this.axis = axis;
  }
}
