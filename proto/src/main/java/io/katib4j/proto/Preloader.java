package io.katib4j.proto;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.grpc.Server;
import java.io.IOException;
import java.io.InputStream;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Loads and verifies the classes that connect and call, while another thread builds the JVM's first
 * channel. It initializes none, since two threads that do so in different orders can deadlock.
 */
final class Preloader implements Runnable {
  /** Relocated classes in order of use, less their common prefix. ColdStartIT writes a new list. */
  private static final String LIST = "internal/first-call.txt";

  private static final AtomicBoolean FIRST = new AtomicBoolean(true);

  private final Thread thread = new Thread(null, this, "katib4j-preload", 0, false);
  private volatile boolean stopped;

  private Preloader() {}

  /** Starts to load, unless that has been done or there is no second processor to do it on. */
  static Preloader start() {
    Preloader preloader = new Preloader();
    if (FIRST.getAndSet(false) && Runtime.getRuntime().availableProcessors() > 1) {
      preloader.thread.setDaemon(true);
      preloader.thread.start();
    }
    return preloader;
  }

  @Override
  @SuppressWarnings({"ReturnValueIgnored", "StringSplitter"})
  public void run() {
    String grpc = Server.class.getPackageName();
    String prefix = grpc.substring(0, grpc.lastIndexOf("io."));
    try (InputStream list = Preloader.class.getResourceAsStream(LIST)) {
      if (list == null) {
        return;
      }
      for (String name : new String(list.readAllBytes(), UTF_8).split("\n")) {
        if (stopped) {
          return;
        }
        // Asking for members is what makes the JVM verify a class without initializing it.
        Class.forName(prefix + name.strip(), false, Preloader.class.getClassLoader()).getFields();
      }
    } catch (IOException | ClassNotFoundException | LinkageError | RuntimeException e) {
      // The jar has been repackaged or closed. A call loads what it needs, and tells if it cannot.
    }
  }

  /** Ends the thread after the class that it is loading. */
  void stop() throws InterruptedException {
    stopped = true;
    thread.join(200);
  }
}
