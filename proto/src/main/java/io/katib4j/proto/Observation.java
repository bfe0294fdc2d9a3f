package io.katib4j.proto;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/** One row of the DB manager: a metric's value at a time, all as the strings on the wire. */
public final class Observation {
  private final String time;
  private final String name;
  private final String value;

  /**
   * Makes a row without checking it, so that a server's own checks can be tested.
   *
   * @param time an RFC 3339 time
   * @param name the metric's name
   * @param value the metric's value
   */
  public Observation(String time, String name, String value) {
    this.time = requireNonNull(time, "time");
    this.name = requireNonNull(name, "name");
    this.value = requireNonNull(value, "value");
  }

  /** Returns the time, in RFC 3339. */
  public String time() {
    return time;
  }

  /** Returns the metric's name. */
  public String name() {
    return name;
  }

  /** Returns the value as it was sent. */
  public String value() {
    return value;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    if (!(other instanceof Observation)) {
      return false;
    }
    Observation that = (Observation) other;
    return time.equals(that.time) && name.equals(that.name) && value.equals(that.value);
  }

  @Override
  public int hashCode() {
    return 31 * (31 * time.hashCode() + name.hashCode()) + value.hashCode();
  }

  @Override
  public String toString() {
    return time + " " + name + "=" + value;
  }
}
