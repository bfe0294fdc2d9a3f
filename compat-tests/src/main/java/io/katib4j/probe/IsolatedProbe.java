package io.katib4j.probe;

import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Runs {@link CoreProbe} in two class loaders that share nothing, and lists the threads left. */
public final class IsolatedProbe {
  private IsolatedProbe() {}

  public static void main(String[] paths) throws Exception {
    URL[] urls = new URL[paths.length];
    for (int i = 0; i < paths.length; i++) {
      urls[i] = Path.of(paths[i]).toUri().toURL();
    }
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    try (URLClassLoader first = new URLClassLoader(urls, ClassLoader.getPlatformClassLoader());
        URLClassLoader second = new URLClassLoader(urls, ClassLoader.getPlatformClassLoader())) {
      for (ClassLoader loader : List.of(first, second)) {
        loader
            .loadClass("io.katib4j.probe.CoreProbe")
            .getMethod("main", String[].class)
            .invoke(null, (Object) new String[0]);
      }
    }
    List<String> left = new ArrayList<>();
    for (Thread thread : Thread.getAllStackTraces().keySet()) {
      if (!before.contains(thread)) {
        // A thread that has been told to end still takes a moment.
        thread.join(200);
        if (thread.isAlive()) {
          left.add(thread.getName());
        }
      }
    }
    System.out.println("threads left: " + left);
  }
}
