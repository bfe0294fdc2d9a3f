package io.katib4j.internal.trial;

import java.io.Serializable;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The steps that give a fresh JVM the static state of the program that called {@code tune}. A path
 * names a static field, as {@code class#field}, and then any fields within it, each after a slash.
 */
public final class ShippedStatics implements Serializable {
  private static final long serialVersionUID = 1L;

  /** The values to set first, by path, since the classes and loaders may need them. */
  public final TreeMap<String, @Nullable Object> first = new TreeMap<>();

  /** The classes to initialize. */
  public final LinkedHashSet<String> classes = new LinkedHashSet<>();

  /** The methods that fill a field at their first call, with the path of any receiver. */
  public final LinkedHashMap<String, @Nullable String> loaders = new LinkedHashMap<>();

  /** The values to set last, by path. */
  public final TreeMap<String, @Nullable Object> last = new TreeMap<>();

  void install() throws ReflectiveOperationException {
    set(first);
    for (String name : classes) {
      Class.forName(name);
    }
    for (Map.Entry<String, @Nullable String> loader : loaders.entrySet()) {
      String[] parts = loader.getKey().split("#", 2);
      Method method = Class.forName(parts[0]).getDeclaredMethod(parts[1]);
      method.setAccessible(true);
      String receiver = loader.getValue();
      method.invoke(receiver == null ? null : get(receiver));
    }
    set(last);
  }

  /** Returns the value at a path in this JVM. */
  public static @Nullable Object get(String path) throws ReflectiveOperationException {
    return field(path).get(owner(path));
  }

  static void set(Map<String, @Nullable Object> values) throws ReflectiveOperationException {
    for (Map.Entry<String, @Nullable Object> each : values.entrySet()) {
      field(each.getKey()).set(owner(each.getKey()), each.getValue());
    }
  }

  private static @Nullable Object owner(String path) throws ReflectiveOperationException {
    int slash = path.lastIndexOf('/');
    return slash < 0 ? null : get(path.substring(0, slash));
  }

  private static Field field(String path) throws ReflectiveOperationException {
    String[] parts = path.substring(path.lastIndexOf('/') + 1).split("#", 2);
    Field field = Class.forName(parts[0]).getDeclaredField(parts[1]);
    field.setAccessible(true);
    return field;
  }
}
