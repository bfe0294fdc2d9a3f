package io.katib4j.dl4j;

/** A weighted mean that starts again when it is taken. */
final class Mean {
  private double sum;
  private long weight;
  private long count;

  void add(double value, long examples) {
    sum += value * (double) examples;
    weight += examples;
    count++;
  }

  long count() {
    return count;
  }

  double take() {
    double mean = sum / (double) weight;
    sum = 0;
    weight = 0;
    count = 0;
    return mean;
  }
}
