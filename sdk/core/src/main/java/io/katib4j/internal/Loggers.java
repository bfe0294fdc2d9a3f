package io.katib4j.internal;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.helpers.NOPLogger;

/**
 * SLF4J's LoggerFactory, except that it leaves SLF4J unstarted when there is no provider, since
 * starting it would print a warning. The libraries inside katib4j-tune are relocated to call this.
 */
public final class Loggers {
  private static final boolean HAS_PROVIDER = hasProvider();

  private Loggers() {}

  public static Logger getLogger(String name) {
    return HAS_PROVIDER ? LoggerFactory.getLogger(name) : NOPLogger.NOP_LOGGER;
  }

  public static Logger getLogger(Class<?> type) {
    return getLogger(type.getName());
  }

  static boolean isActive() {
    return !(getLogger("io.katib4j") instanceof NOPLogger);
  }

  private static boolean hasProvider() {
    ClassLoader loader = Logger.class.getClassLoader();
    if (loader == null) {
      return true;
    }
    boolean version2 = loader.getResource("org/slf4j/spi/SLF4JServiceProvider.class") != null;
    return version2
        ? System.getProperty("slf4j.provider") != null
            || loader.getResource("META-INF/services/org.slf4j.spi.SLF4JServiceProvider") != null
        : loader.getResource("org/slf4j/impl/StaticLoggerBinder.class") != null;
  }
}
