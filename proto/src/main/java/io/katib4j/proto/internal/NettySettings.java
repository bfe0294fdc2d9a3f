package io.katib4j.proto.internal;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Stands in for Netty's SystemPropertyUtil: our copy of Netty is relocated to call this. Netty
 * takes these settings only as system properties, and we set none in a user's JVM.
 */
public final class NettySettings {
  private static final String NETTY = ".io.netty.";

  private static final Map<String, String> DEFAULTS =
      Map.of(
          // The first buffer would otherwise start the flight recorder's type system.
          "jfr.enabled", "false",
          // These two only go into channels' ids, and are slow to find.
          "machineId", "02:00:00:00:00:00",
          "processId", "1",
          // gRPC brings a pool of its own, so Netty's default one would go unused.
          "allocator.type", "unpooled",
          "leakDetection.level", "disabled");

  private NettySettings() {}

  public static boolean contains(String key) {
    return get(key) != null;
  }

  public static @Nullable String get(String key) {
    return get(key, null);
  }

  public static @Nullable String get(String key, @Nullable String fallback) {
    int at = key.lastIndexOf(NETTY);
    return System.getProperty(
        key,
        at < 0 ? fallback : DEFAULTS.getOrDefault(key.substring(at + NETTY.length()), fallback));
  }

  public static boolean getBoolean(String key, boolean fallback) {
    String text = get(key);
    return text == null ? fallback : Boolean.parseBoolean(text);
  }

  public static int getInt(String key, int fallback) {
    return (int) getLong(key, fallback);
  }

  public static long getLong(String key, long fallback) {
    String text = get(key);
    try {
      return text == null ? fallback : Long.parseLong(text.strip());
    } catch (NumberFormatException e) {
      return fallback;
    }
  }
}
