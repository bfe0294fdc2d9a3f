package io.katib4j.tune.internal.bundle;

import java.io.InvalidObjectException;
import java.io.ObjectStreamException;
import java.io.Serializable;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Stands for a Kotlin {@code object} in a stream, and becomes the trial's own instance. Java would
 * read back a second instance, which neither {@code ==} nor {@code when} takes for the first.
 */
record KotlinObject(Class<?> type) implements Serializable {
  /** Returns the stand-in for a class's instance, if it is an object or a companion. */
  static Optional<KotlinObject> of(Class<?> type) {
    return Optional.of(new KotlinObject(type))
        .filter(
            each ->
                Arrays.stream(type.getDeclaredAnnotations())
                        .anyMatch(note -> note.annotationType().getName().equals("kotlin.Metadata"))
                    && Arrays.stream(type.getDeclaredConstructors())
                        .allMatch(
                            maker ->
                                maker.isSynthetic()
                                    || (Modifier.isPrivate(maker.getModifiers())
                                        && maker.getParameterCount() == 0))
                    // An object has no companion. In a class, INSTANCE is that of its companion.
                    && companions(type).findAny().isEmpty()
                    && each.holder().isPresent());
  }

  /** Returns whether it inherits fields that may have changed, which only a copy would carry. */
  boolean hasState() {
    return Stream.<Class<?>>iterate(type, Objects::nonNull, Class::getSuperclass)
        .flatMap(each -> Arrays.stream(each.getDeclaredFields()))
        .filter(field -> (field.getModifiers() & (Modifier.STATIC | Modifier.TRANSIENT)) == 0)
        .anyMatch(
            field ->
                !Modifier.isFinal(field.getModifiers())
                    || !(field.getType().isPrimitive()
                        || field.getType().isEnum()
                        || field.getType() == String.class));
  }

  Optional<Field> holder() {
    return Stream.concat(
            Arrays.stream(type.getDeclaredFields())
                .filter(field -> field.getName().equals("INSTANCE")),
            Stream.ofNullable(type.getDeclaringClass()).flatMap(KotlinObject::companions))
        .filter(field -> field.getType() == type && Modifier.isStatic(field.getModifiers()))
        .findFirst();
  }

  private static Stream<Field> companions(Class<?> outer) {
    return Arrays.stream(outer.getDeclaredFields())
        .filter(field -> field.getType().getName().equals(outer.getName() + "$" + field.getName()));
  }

  private Object readResolve() throws ObjectStreamException {
    try {
      Field holder = holder().orElseThrow();
      holder.setAccessible(true);
      return holder.get(null);
    } catch (IllegalAccessException e) {
      throw new InvalidObjectException("Cannot read the object " + type.getName() + ": " + e);
    }
  }
}
