package io.katib4j.tune.internal.bundle;

import io.katib4j.Objective;
import java.io.IOException;
import java.util.Set;

/** Spark's handles can be serialized, but work only in the JVM that has their session. */
final class SparkHandles {
  private static final Set<String> TYPES =
      Set.of(
          "org.apache.spark.SparkContext",
          "org.apache.spark.api.java.JavaSparkContext",
          "org.apache.spark.rdd.RDD",
          "org.apache.spark.sql.Dataset",
          "org.apache.spark.sql.SparkSession");

  private SparkHandles() {}

  /** Refuses an objective that captures one, before Spark's many jars are read. */
  static void refuseIn(Objective objective) {
    ClassLoader loader = objective.getClass().getClassLoader();
    if (loader != null && loader.getResource("org/apache/spark/SparkContext.class") != null) {
      try {
        new Serializer().serialize(objective);
      } catch (IOException e) {
        // Packing it names the culprit.
      }
    }
  }

  static void refuse(Class<?> captured) {
    for (Class<?> type = captured; type != null; type = type.getSuperclass()) {
      if (TYPES.contains(type.getName())) {
        throw new IllegalArgumentException(
            "Cannot ship the objective: it holds a "
                + type.getSimpleName()
                + ", which works only in the JVM that has its Spark session. Use"
                + " KatibClient.inProcess(folder), whose trials share that session.");
      }
    }
  }
}
