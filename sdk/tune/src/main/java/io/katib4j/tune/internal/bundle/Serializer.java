package io.katib4j.tune.internal.bundle;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.lang.invoke.SerializedLambda;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Serializes within a size limit, and notes what the object graph held. */
final class Serializer {
  static final int MAX_BYTES = 64 << 20;

  final Set<Class<?>> classes = new LinkedHashSet<>();
  final Set<Class<?>> instantiated = new LinkedHashSet<>();
  final List<SerializedLambda> lambdas = new ArrayList<>();

  /** Files, and strings that are short enough to be paths. */
  final Set<String> paths = new LinkedHashSet<>();

  /** The fields that hold the Kotlin objects that travel as copies, and must hold those there. */
  final Set<Field> singletons = new LinkedHashSet<>();

  private final Map<Class<?>, Optional<KotlinObject>> standIns = new HashMap<>();

  /** The graph is larger than {@link #MAX_BYTES}. */
  static final class TooLarge extends IOException {
    private static final long serialVersionUID = 1L;
  }

  byte[] serialize(@Nullable Object value) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    OutputStream limited =
        new FilterOutputStream(bytes) {
          @Override
          public void write(byte[] part, int offset, int length) throws IOException {
            if (length > MAX_BYTES - bytes.size()) {
              throw new TooLarge();
            }
            bytes.write(part, offset, length);
          }
        };
    ObjectOutputStream out = new Noting(limited);
    try {
      out.writeObject(value);
      out.flush();
    } catch (StackOverflowError e) {
      throw new IOException("it is nested too deeply", e);
    }
    return bytes.toByteArray();
  }

  private Optional<KotlinObject> standIn(Class<?> type) {
    Optional<KotlinObject> object =
        Serializable.class.isAssignableFrom(type) ? KotlinObject.of(type) : Optional.empty();
    if (object.isPresent() && object.get().hasState()) {
      object
          .get()
          .holder()
          .filter(field -> !field.getDeclaringClass().isInterface())
          .ifPresent(singletons::add);
      return Optional.empty();
    }
    return object;
  }

  private final class Noting extends ObjectOutputStream {
    Noting(OutputStream out) throws IOException {
      super(out);
      enableReplaceObject(true);
    }

    @Override
    protected void annotateClass(Class<?> type) {
      Class<?> element = type;
      while (element.isArray()) {
        element = element.getComponentType();
      }
      classes.add(element);
    }

    @Override
    protected Object replaceObject(Object value) {
      if (value != null) {
        Optional<KotlinObject> standIn =
            standIns.computeIfAbsent(value.getClass(), Serializer.this::standIn);
        if (standIn.isPresent()) {
          return standIn.get();
        }
        if (instantiated.add(value.getClass())) {
          SparkHandles.refuse(value.getClass());
        }
      }
      if (value instanceof SerializedLambda lambda) {
        lambdas.add(lambda);
      } else if ((value instanceof File || value instanceof String)
          && paths.size() < 1_000
          && value.toString().length() < 1_000) {
        paths.add(value.toString());
      }
      return value;
    }
  }
}
