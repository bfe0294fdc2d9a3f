package io.katib4j.tune.internal.file;

import io.katib4j.tune.TuneSpec;
import io.katib4j.tune.internal.manifest.Value;
import io.katib4j.tune.internal.spec.Study;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * One key of the file.
 *
 * @param form the form of its value; of one item or entry, if it has several
 * @param getter gives its value in a study, or null
 */
public record Key<T>(
    String name, Shape shape, Form<T> form, Setter<T> setter, Getter getter, String help) {
  /** How many values a key has. */
  public enum Shape {
    ONE,
    MANY,
    NAMED
  }

  interface Setter<T> {
    void set(TuneSpec.Builder spec, String name, T value);
  }

  interface Getter {
    @Nullable Object get(Study study);
  }

  static <T> Key<T> one(
      String name, Form<T> form, BiConsumer<TuneSpec.Builder, T> set, Getter get, String help) {
    return new Key<>(
        name, Shape.ONE, form, (spec, none, value) -> set.accept(spec, value), get, help);
  }

  static <T> Key<T> many(
      String name, Form<T> form, BiConsumer<TuneSpec.Builder, T> add, Getter get, String help) {
    return new Key<>(
        name, Shape.MANY, form, (spec, none, value) -> add.accept(spec, value), get, help);
  }

  static <T> Key<T> named(String name, Form<T> form, Setter<T> put, Getter get, String help) {
    return new Key<>(name, Shape.NAMED, form, put, get, help);
  }

  Map<String, ?> schema() {
    Form<?> whole = shape == Shape.ONE ? form : shape == Shape.MANY ? form.some() : form.byName();
    return Map.of("description", help, "allOf", List.of(whole.schema()));
  }

  /** Makes the builder's calls. A wrong entry does not hide the next. */
  void apply(Value at, TuneSpec.Builder spec, BiConsumer<Value, Runnable> attempt) {
    Form.require(
        shape != Shape.NAMED || at.json().isObject(), at, "a mapping, as in {name: value}.");
    boolean several = shape == Shape.NAMED || (shape == Shape.MANY && at.json().isArray());
    (several ? at.keys() : Map.of("", at))
        .forEach(
            (entry, value) ->
                attempt.accept(value, () -> setter.set(spec, entry, form.read(value))));
  }
}
