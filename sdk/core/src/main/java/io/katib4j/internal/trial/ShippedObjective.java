package io.katib4j.internal.trial;

import io.katib4j.Objective;
import java.io.Serializable;
import java.lang.reflect.Field;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** An objective with the notebook or Scala App variables that it reads, serialized as one graph. */
public final class ShippedObjective implements Serializable {
  private static final long serialVersionUID = 1L;

  /** Fields are written in the order of their names, so these come before the objective. */
  @SuppressWarnings("UnusedVariable") // Only its place in the stream matters.
  private final Object[] holders;

  private final Objective objective;
  private final TreeMap<String, @Nullable Object> statics;

  /**
   * Wraps an objective.
   *
   * @param holders captured objects, which must be read before the lambdas that they hold
   * @param statics the values to give static fields, by {@code class#field}
   */
  public ShippedObjective(
      List<Object> holders, Objective objective, Map<String, @Nullable Object> statics) {
    this.holders = holders.toArray();
    this.objective = objective;
    this.statics = new TreeMap<>(statics);
  }

  /** Sets the static fields in this JVM, and returns the objective. */
  Objective install() throws ReflectiveOperationException {
    for (Map.Entry<String, @Nullable Object> entry : statics.entrySet()) {
      String[] parts = entry.getKey().split("#", 2);
      Field field = Class.forName(parts[0]).getDeclaredField(parts[1]);
      field.setAccessible(true);
      field.set(null, entry.getValue());
    }
    return objective;
  }
}
