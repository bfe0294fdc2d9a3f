package io.katib4j.tune.internal.bundle;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.lang.invoke.SerializedLambda;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A digest of a value that is the same in any JVM, and what was met on the way. It reads the fields
 * of the user's objects, the elements of collections, and the serialized form of anything else.
 */
final class Fingerprint {
  private static final Pattern IMMUTABLE =
      Pattern.compile(
          "java\\.(time\\..*|math\\..*|io\\.File|net\\.URI|util\\.(Locale|UUID|regex\\.Pattern|ImmutableCollections.*))");
  private static final Pattern LOGGER = Pattern.compile(".*Logger(Adapter)?");
  private static final Pattern ADDRESS = Pattern.compile("@\\p{XDigit}+");

  final String digest;

  /** The user's classes of which it holds objects. */
  final Set<Class<?>> classes = new LinkedHashSet<>();

  final List<SerializedLambda> lambdas = new ArrayList<>();

  /** Whether anything that the digest covers can change. */
  boolean mutable;

  /** Whether an object of the user's has a field that is not final. */
  boolean settable;

  /** Whether it holds an object that cannot be looked into, so that two may differ unseen. */
  boolean blind;

  private final Predicate<Class<?>> users;
  private final MessageDigest sum = Digests.sha256();
  private final IdentityHashMap<Object, Integer> seen = new IdentityHashMap<>();

  @SuppressWarnings("JdkObsolete") // It takes nulls.
  private final Queue<@Nullable Object> waiting = new LinkedList<>();

  Fingerprint(@Nullable Object value, Predicate<Class<?>> users) {
    this.users = users;
    waiting.add(value);
    while (!waiting.isEmpty()) {
      try {
        visit(waiting.remove());
      } catch (IOException | RuntimeException | StackOverflowError e) {
        blind = true;
      }
    }
    seen.clear();
    digest = HexFormat.of().formatHex(sum.digest());
  }

  /** Returns whether a value has neither parts nor an identity that a copy would lose. */
  static boolean isPlain(@Nullable Object value) {
    return value == null
        || value instanceof String
        || value instanceof Enum
        || value instanceof Class
        || value instanceof Boolean
        || value instanceof Character
        || (value instanceof Number && value.getClass().getPackageName().equals("java.lang"));
  }

  /** Returns a class's name, without the number that a JVM gives to a lambda's. */
  static String kind(@Nullable Object value) {
    String name = value == null ? "null" : value.getClass().getName();
    int lambda = name.indexOf("$$Lambda");
    return lambda < 0 ? name : name.substring(0, lambda);
  }

  /** Returns the instance fields that a class has from the user's own code. */
  static List<Field> fields(Class<?> type, Predicate<Class<?>> users) {
    List<Field> fields = new ArrayList<>();
    for (Class<?> each = type; each != null && users.test(each); each = each.getSuperclass()) {
      Arrays.stream(each.getDeclaredFields())
          .filter(field -> !Modifier.isStatic(field.getModifiers()) && field.trySetAccessible())
          .sorted(Comparator.comparing(Field::getName))
          .forEach(fields::add);
    }
    return fields;
  }

  private void visit(@Nullable Object value) throws IOException {
    if (value == null || isPlain(value)) {
      note(kind(value));
      note(value instanceof Enum<?> constant ? constant.name() : value);
      return;
    }
    Integer earlier = seen.putIfAbsent(value, seen.size());
    Class<?> type = value.getClass();
    boolean own = users.test(type);
    if (earlier != null || isAmbient(value, own)) {
      note(earlier);
      return;
    }
    note(kind(value));
    if (own) {
      classes.add(type);
      for (Field field : fields(type, users)) {
        settable |= !Modifier.isFinal(field.getModifiers());
        waiting.add(Captures.read(field, value));
      }
    }
    Class<?> base = type;
    while (users.test(base)) {
      base = base.getSuperclass();
    }
    mutable |= settable;
    if (base != Object.class && base != Record.class) {
      mutable |=
          visitForeign(value, base.getName()) && !IMMUTABLE.matcher(type.getName()).matches();
    }
  }

  /** Every JVM has its own of these, and they are not the program's to send. */
  @SuppressWarnings("ReferenceEquality")
  private static boolean isAmbient(Object value, boolean own) {
    return value == System.getProperties()
        || value == System.getenv()
        || (!own && LOGGER.matcher(value.getClass().getName()).matches());
  }

  /** Reads what the JDK or a library defines, and returns whether that can change. */
  private boolean visitForeign(Object value, String base) throws IOException {
    boolean jdk = base.startsWith("java.util.");
    if (value instanceof Object[] array) {
      note(array.length);
      waiting.addAll(Arrays.asList(array));
    } else if (jdk && value instanceof Map<?, ?> map) {
      note(map.size());
      for (Map.Entry<?, ?> entry :
          ordered(map.entrySet(), map instanceof LinkedHashMap, Map.Entry::getKey)) {
        waiting.add(entry.getKey());
        waiting.add(entry.getValue());
      }
    } else if (jdk && value instanceof Collection<?> all) {
      note(all.size());
      waiting.addAll(
          ordered(all, !(all instanceof Set) || all instanceof LinkedHashSet, each -> each));
    } else if (value instanceof Optional<?> optional) {
      waiting.add(optional.orElse(null));
      return false;
    } else if (value instanceof Path
        || value instanceof Charset
        || value instanceof DateTimeFormatter) {
      note(value);
      return false;
    } else if (base.matches("kotlin\\.\\w+LazyImpl")) {
      // Serializing it would compute it.
      fields(value.getClass(), type -> type != Object.class)
          .forEach(field -> waiting.add(Captures.read(field, value)));
    } else if (value instanceof Serializable) {
      note(serialized(value));
      return !value.getClass().isSynthetic();
    } else {
      blind = true;
      if (value.getClass().isSynthetic()) {
        fields(value.getClass(), Class::isSynthetic)
            .forEach(field -> waiting.add(Captures.read(field, value)));
      }
      return false;
    }
    return true;
  }

  /** The order of a hash table may follow addresses, which differ between JVMs. */
  private static <T> List<T> ordered(Collection<T> elements, boolean asItIs, Function<T, ?> key) {
    List<T> list = new ArrayList<>(elements);
    if (!asItIs) {
      list.sort(
          Comparator.comparing(
              each ->
                  key.apply(each) instanceof String text
                      ? text
                      : ADDRESS.matcher(String.valueOf(key.apply(each))).replaceAll("")));
    }
    return list;
  }

  private String serialized(Object whole) throws IOException {
    MessageDigest part = Digests.sha256();
    try (ObjectOutputStream out =
        new ObjectOutputStream(new DigestOutputStream(OutputStream.nullOutputStream(), part)) {
          private boolean inside;

          {
            enableReplaceObject(true);
          }

          @Override
          protected @Nullable Object replaceObject(Object value) {
            boolean inner = inside;
            inside = true;
            if (value instanceof SerializedLambda lambda) {
              lambdas.add(lambda);
              mutable |= lambda.getCapturedArgCount() > 0;
            } else if (inner
                && value != null
                && (!(value instanceof Serializable) || users.test(value.getClass()))) {
              waiting.add(value);
              return null;
            }
            return value;
          }
        }) {
      out.writeObject(whole);
    }
    return HexFormat.of().formatHex(part.digest());
  }

  private void note(@Nullable Object value) {
    sum.update((value + "\0").getBytes(UTF_8));
  }
}
