package io.katib4j.tune.internal.bundle;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectStreamClass;
import java.lang.invoke.SerializedLambda;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;

/**
 * Java cannot read a lambda back if it meets the lambda again inside what it captures, as when an
 * object keeps, in a field, a lambda that uses {@code this}. It can if the object is written first.
 */
final class LambdaCycles {
  private LambdaCycles() {}

  /** Returns the captured objects that may lead back to a lambda, innermost first. */
  static List<Object> holders(List<SerializedLambda> lambdas) {
    List<Object> holders = new ArrayList<>();
    for (SerializedLambda lambda : lambdas) {
      for (int i = 0; i < lambda.getCapturedArgCount(); i++) {
        Object value = lambda.getCapturedArg(i);
        if (value != null
            && !value.getClass().isSynthetic()
            && !value.getClass().getName().matches("\\[+.|java\\.lang\\.\\w+")) {
          holders.add(value);
        }
      }
    }
    Collections.reverse(holders);
    return holders;
  }

  /** Returns whether a cycle is left, which takes two objects that hold lambdas. */
  static boolean remain(List<Object> holders, byte[] bytes, ClassFiles classes) {
    Set<Object> distinct = Collections.newSetFromMap(new IdentityHashMap<>());
    distinct.addAll(holders);
    if (distinct.stream()
            .filter(
                holder ->
                    Captures.fields(holder).values().stream()
                        .anyMatch(value -> value != null && value.getClass().isSynthetic()))
            .count()
        < 2) {
      return false;
    }
    try (ObjectInputStream in =
        new ObjectInputStream(new ByteArrayInputStream(bytes)) {
          @Override
          protected Class<?> resolveClass(ObjectStreamClass type)
              throws IOException, ClassNotFoundException {
            try {
              return classes.load(type.getName());
            } catch (ClassNotFoundException e) {
              return super.resolveClass(type);
            }
          }
        }) {
      in.readObject();
      return false;
    } catch (IOException | ClassNotFoundException | RuntimeException e) {
      // Any other failure may be this JVM's alone, and a trial reports its own.
      return e instanceof ClassCastException
          && String.valueOf(e.getMessage()).contains("SerializedLambda");
    }
  }
}
