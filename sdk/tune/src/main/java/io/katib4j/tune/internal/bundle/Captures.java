package io.katib4j.tune.internal.bundle;

import io.katib4j.Objective;
import io.katib4j.internal.Names;
import java.lang.invoke.MethodHandleInfo;
import java.lang.invoke.SerializedLambda;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.LocalVariableNode;

/** What an objective carries: a lambda's captured values, or an object's fields. */
final class Captures {
  private Captures() {}

  /** Returns the class that holds the objective's code, or the expression that made it. */
  static Class<?> anchor(Objective objective) {
    SerializedLambda lambda = asLambda(objective);
    try {
      // A lambda in a module that is not open cannot be looked into, but it has a host.
      Class<?> type = objective.getClass();
      return lambda == null
          ? (type.isSynthetic() ? type.getNestHost() : type)
          : Class.forName(
              lambda.getCapturingClass().replace('/', '.'),
              false,
              objective.getClass().getClassLoader());
    } catch (ClassNotFoundException e) {
      return objective.getClass().getNestHost();
    }
  }

  /** Returns each carried value under a description such as {@code the variable "data"}. */
  static Map<String, @Nullable Object> of(Objective objective, ReachableCode code) {
    SerializedLambda lambda = asLambda(objective);
    if (lambda != null) {
      Map<String, @Nullable Object> values = new LinkedHashMap<>();
      for (int i = 0; i < lambda.getCapturedArgCount(); i++) {
        values.put(describe(lambda, i, code), lambda.getCapturedArg(i));
      }
      return values;
    }
    return fields(objective);
  }

  /** Returns the values of an object's serialized fields, described. */
  static Map<String, @Nullable Object> fields(Object owner) {
    Map<String, @Nullable Object> values = new LinkedHashMap<>();
    for (Class<?> type = owner.getClass(); type != null; type = type.getSuperclass()) {
      for (Field field : type.getDeclaredFields()) {
        if ((field.getModifiers() & (Modifier.STATIC | Modifier.TRANSIENT)) == 0
            && field.trySetAccessible()) {
          String name = field.getName();
          values.put(
              name.startsWith("this$")
                  ? "its enclosing object, \"this\""
                  : "the field " + Names.quote(name.replace("val$", "")),
              read(field, owner));
        }
      }
    }
    return values;
  }

  static @Nullable Object read(Field field, @Nullable Object owner) {
    try {
      field.setAccessible(true);
      return field.get(owner);
    } catch (IllegalAccessException e) {
      throw new IllegalStateException("Cannot read " + field, e);
    }
  }

  /** Captured values are the first parameters of a lambda's body, named if compiled with -g. */
  private static String describe(SerializedLambda lambda, int index, ReachableCode code) {
    boolean body = lambda.getImplMethodName().startsWith("lambda$");
    if (index == 0 && lambda.getImplMethodKind() != MethodHandleInfo.REF_invokeStatic) {
      return body
          ? "its enclosing object, \"this\""
          : "the receiver of ::" + lambda.getImplMethodName();
    }
    ClassNode owner = code.node(lambda.getImplClass());
    return Stream.ofNullable(owner)
        .flatMap(type -> type.methods.stream())
        .filter(
            method ->
                method.name.equals(lambda.getImplMethodName()) && method.localVariables != null)
        .flatMap(method -> method.localVariables.stream())
        .sorted(Comparator.comparingInt((LocalVariableNode variable) -> variable.index))
        .skip(index)
        .findFirst()
        // Kotlin names a captured x "$x", Scala "x$1", and both pass "this" like any other.
        .filter(variable -> !variable.name.matches("\\$?tmp\\d+"))
        .map(variable -> variable.name.replaceAll("^\\$|\\$\\d+$", ""))
        .map(
            name ->
                name.equals("this")
                    ? "its enclosing object, \"this\""
                    : "the variable " + Names.quote(name))
        .orElse("captured value " + (index + 1));
  }

  private static @Nullable SerializedLambda asLambda(Objective objective) {
    if (!objective.getClass().isSynthetic()) {
      return null;
    }
    try {
      Method replace = objective.getClass().getDeclaredMethod("writeReplace");
      return replace.trySetAccessible()
              && replace.invoke(objective) instanceof SerializedLambda lambda
          ? lambda
          : null;
    } catch (ReflectiveOperationException e) {
      return null;
    }
  }
}
