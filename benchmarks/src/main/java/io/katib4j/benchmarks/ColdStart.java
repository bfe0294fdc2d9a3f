package io.katib4j.benchmarks;

import io.katib4j.Katib;
import java.util.Map;

/** A whole process that reports. Its argument says how much. */
public final class ColdStart {
  private ColdStart() {}

  public static void main(String[] args) {
    long start = System.nanoTime();
    Katib.reportMetrics(Map.of("loss", 0.31, "accuracy", 0.92));
    long called = System.nanoTime();
    if (args[0].equals("acknowledged")) {
      Katib.flush();
      System.out.println((called - start) + " " + (System.nanoTime() - start));
    } else if (args[0].equals("outage")) {
      for (int i = 1; i < 10_000_000; i++) {
        Katib.reportMetrics(Map.of("loss", 1.0 / i, "accuracy", i / 7.0));
      }
      System.gc();
      System.out.println(Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory());
      Runtime.getRuntime().halt(0);
    }
  }
}
