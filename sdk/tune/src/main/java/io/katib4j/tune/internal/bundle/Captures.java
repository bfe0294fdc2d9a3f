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
  static final String THIS = "its enclosing object, \"this\"";
  static final String RETURN = "its \"return\"";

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
        values.put(describe(lambda, i, code), unbox(lambda.getCapturedArg(i)));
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
              name.startsWith("this$") || name.equals("$outer")
                  ? THIS
                  : "the field " + Names.quote(sourceName(name)),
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

  /** Returns the name in the source of what Kotlin calls "$x", Scala "x$1" and Java "val$x". */
  static String sourceName(String compiled) {
    return compiled.replaceAll("^(val)?\\$|\\$delegate$|(\\$lzy\\d*)?(\\$\\d+)+$", "");
  }

  /** Describes a lambda's parameter by the name that a compiler gave it. */
  static String describe(String compiled) {
    if (compiled.matches("<this>|eta\\$\\d.*|\\$\\d+\\$.*")) {
      return "the receiver of its method reference";
    }
    String name = sourceName(compiled);
    if (name.matches("nonLocalReturnKey\\d*")) {
      return RETURN;
    } else if (compiled.startsWith("$this_")) {
      return "the receiver " + Names.quote(name.replaceFirst("_", "@"));
    }
    return name.equals("this") ? THIS : "the variable " + Names.quote(name);
  }

  /** Captured values are the first parameters of a lambda's body, named if compiled with -g. */
  private static String describe(SerializedLambda lambda, int index, ReachableCode code) {
    boolean body = lambda.getImplMethodName().matches("lambda\\$.*|.*\\$anonfun\\$.*");
    if (index == 0 && lambda.getImplMethodKind() != MethodHandleInfo.REF_invokeStatic) {
      return body ? THIS : "the receiver of ::" + lambda.getImplMethodName();
    }
    Object value = lambda.getCapturedArg(index);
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
        .map(variable -> variable.name)
        .filter(name -> !name.matches("\\$?tmp\\d+"))
        .map(Captures::describe)
        .orElse(
            // Kotlin wraps a function value that is passed as an Objective.
            value != null && value.getClass().isSynthetic() && lambda.getCapturedArgCount() == 1
                ? "the function that it calls"
                : "captured value " + (index + 1));
  }

  /** Returns the value of a captured var, and anything else as it is. */
  private static @Nullable Object unbox(@Nullable Object value) {
    return value != null && CapturedVars.isBox(value.getClass())
        ? fields(value).values().iterator().next()
        : value;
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
