package io.katib4j.dl4j;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;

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

  void write(DataOutput out) throws IOException {
    out.writeDouble(sum);
    out.writeLong(weight);
    out.writeLong(count);
  }

  void read(DataInput in) throws IOException {
    sum = in.readDouble();
    weight = in.readLong();
    count = in.readLong();
  }

  double take() {
    double mean = sum / (double) weight;
    sum = 0;
    weight = 0;
    count = 0;
    return mean;
  }
}
