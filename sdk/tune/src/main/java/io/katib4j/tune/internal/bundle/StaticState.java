package io.katib4j.tune.internal.bundle;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Sets;
import io.katib4j.internal.trial.ShippedStatics;
import io.katib4j.tune.internal.Notices;
import io.katib4j.tune.internal.bundle.ReachableCode.StaticField;
import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.MethodNode;

/**
 * The static fields that an objective reads. Each is compared with its value in a clean JVM, and
 * what differs travels or is refused.
 */
final class StaticState {
  /** Scala's own bookkeeping for lazy vals. */
  private static final Pattern BOOKKEEPING = Pattern.compile("bitmap\\$.*|OFFSET\\$.*");

  private static final int DEPTH = 4;

  /** The fields of which this JVM has said that they travel. */
  private static final Set<String> TOLD = ConcurrentHashMap.newKeySet();

  final ShippedStatics shipped = new ShippedStatics();

  /** The static final fields that a trial must be able to set. */
  final Set<Field> finals = new LinkedHashSet<>();

  private final ReachableCode code;
  private final ClassFiles classes;
  private final Language language;
  private final Set<StaticField> watched = new HashSet<>();
  private final List<Slot> slots = new ArrayList<>();
  private final Map<String, @Nullable String> loaders = new LinkedHashMap<>();
  private final Set<String> users = new HashSet<>();

  StaticState(ReachableCode code, ClassFiles classes, Language language) {
    this.code = code;
    this.classes = classes;
    this.language = language;
  }

  /** A clean JVM that has taken the steps in {@link #shipped} so far. */
  interface Witness {
    List<String> ask(CleanJvm.Question question) throws IOException;
  }

  /**
   * A static field, or a field of the user's object in one.
   *
   * @param opened whether each field of its value has a slot, so that only its class counts here
   * @param loaded whether a loader fills it
   */
  private record Slot(
      String path,
      String label,
      Field field,
      @Nullable Object value,
      Fingerprint print,
      boolean opened,
      boolean loaded) {
    String question() {
      return opened ? path + "/" : path;
    }

    String digest() {
      return opened ? Fingerprint.kind(value) : print.digest;
    }

    boolean isFinal() {
      return Modifier.isFinal(field.getModifiers());
    }
  }

  /** Takes in the fields that have become reachable, and returns whether there were any. */
  boolean watch() {
    int before = watched.size();
    for (StaticField each : List.copyOf(code.read)) {
      // JDK 25's JShell adds a class for cancelling a snippet, whose state is this JVM's alone.
      if (!watched.add(each)
          || each.owner().endsWith("$Cancel$")
          || BOOKKEEPING.matcher(each.name()).matches()) {
        continue;
      }
      if (ClassFiles.isSnippet(each.owner()) && !each.constant()) {
        // A notebook's variable is static only by compilation.
        send(classes.field(each));
      } else if (classes.isStarted(each.owner()) && isReadable(each)) {
        Field field = classes.field(each);
        Object value = Captures.read(field, null);
        boolean loaded =
            (field.getType().isPrimitive() ? Boolean.TRUE.equals(value) : value != null)
                && addLoader(field);
        add(path(field), each.label(), field, value, loaded, code.isObject(each));
      }
    }
    return watched.size() > before;
  }

  /** Has a static field travel, with no comparison. */
  void send(Field field) {
    shipped.first.put(path(field), Captures.read(field, null));
    open(field);
  }

  /** Adds what differs in a clean JVM to {@link #shipped}. It starts none if nothing can differ. */
  void compare(Witness witness) throws IOException {
    if (slots.stream()
        .allMatch(
            slot ->
                slot.isFinal()
                    && (slot.opened() || !(slot.print().mutable || isChangedUnseen(slot))))) {
      return;
    }
    // Initializers and loaders may build on what the program set, as they did here.
    List<Slot> early = slots.stream().filter(slot -> !slot.loaded() && isTouched(slot)).toList();
    if (!early.isEmpty() && early.size() < slots.size()) {
      for (Slot slot : whole(differing(early, witness.ask(question(early))))) {
        if (obstacle(slot).isEmpty()) {
          send(slot, shipped.first);
        }
      }
    }
    code.started.stream()
        .filter(name -> !ClassFiles.isSnippet(name) && classes.isStarted(name))
        .forEach(name -> shipped.classes.add(name.replace('/', '.')));
    shipped.loaders.putAll(loaders);
    List<String> fresh = witness.ask(question(slots));
    List<Slot> changed = differing(slots, fresh);
    if (!changed.stream().allMatch(this::isTouched)) {
      // What no two JVMs agree on, such as a start time or an unseeded Random, is each one's own.
      List<String> again = witness.ask(question(slots));
      IntStream.range(0, slots.size())
          .filter(i -> !fresh.get(i).equals(again.get(i)) && !isTouched(slots.get(i)))
          .forEach(i -> changed.removeIf(slot -> slot.path().equals(slots.get(i).path())));
    }
    for (Slot slot : whole(changed)) {
      Optional<String> obstacle = obstacle(slot);
      if (obstacle.isEmpty()) {
        // An initializer may have added to the object that was set first.
        if (slot.print().mutable) {
          shipped.first.remove(slot.path());
        }
        send(slot, shipped.last);
      } else if (!isCache(slot)) {
        throw new IllegalArgumentException(
            "Cannot ship the objective: it reads the static "
                + slot.label()
                + ", which this program has changed, and "
                + obstacle.get());
      }
    }
  }

  /** Names the fields that travel, but for a notebook's variables and those named before. */
  void tell() {
    List<String> news = new ArrayList<>();
    for (String path : Sets.union(shipped.first.keySet(), shipped.last.keySet())) {
      if (!ClassFiles.isSnippet(path.replace('.', '/')) && TOLD.add(path)) {
        news.add(path.replaceAll("^[^#]*\\.|/[^#]*", "").replaceAll("\\$?#", "."));
      }
    }
    if (!news.isEmpty()) {
      Notices.say(
          "These static fields travel with the objective: " + String.join(", ", news) + ".");
    }
  }

  /** A module may keep a field closed, which matters if the program can have changed it. */
  private boolean isReadable(StaticField each) {
    Field field = classes.field(each);
    if (field.trySetAccessible()) {
      return true;
    }
    boolean fixed =
        field.getType().isEnum()
            || field.getType().getName().matches("\\w+|java\\.lang\\.String|.*Logger");
    if (each.constant() && (fixed || !uses(field).isReadOutside())) {
      return false;
    }
    throw new IllegalArgumentException(
        "Cannot ship the objective: it reads the static "
            + each.label()
            + ", whose module does not let Katib4j see its value. Add to module-info.java: opens "
            + field.getDeclaringClass().getPackageName()
            + ";");
  }

  private void add(
      String path,
      String label,
      Field field,
      @Nullable Object value,
      boolean loaded,
      boolean singleton) {
    Fingerprint print = new Fingerprint(value, this::isUsers);
    boolean fixed = Modifier.isFinal(field.getModifiers()) || (loaded && !path.contains("/"));
    boolean opened = fixed && value != null && isBean(value) && path.split("/", -1).length < DEPTH;
    slots.add(new Slot(path, label, field, value, print, opened, loaded));
    // Making a Kotlin or Scala object does not make all of its methods reachable.
    print.classes.stream()
        .filter(type -> !(singleton && type.isInstance(value)))
        .forEach(type -> code.addInstance(Type.getInternalName(type)));
    print.lambdas.forEach(code::addLambda);
    if (opened) {
      for (Field part : Fingerprint.fields(requireNonNull(value).getClass(), this::isUsers)) {
        if (!BOOKKEEPING.matcher(part.getName()).matches()) {
          add(
              path + "/" + path(part),
              label + "." + part.getName(),
              part,
              Captures.read(part, value),
              loaded,
              false);
        }
      }
    }
  }

  /** Returns whether all of an object's state is in fields of the user's, which can be set. */
  private boolean isBean(Object value) {
    Class<?> base = value.getClass();
    while (isUsers(base)) {
      base = base.getSuperclass();
    }
    return base != value.getClass() && (base == Object.class || base == Enum.class);
  }

  private boolean isUsers(Class<?> type) {
    if (type.isHidden() || type.isArray() || code.node(Type.getInternalName(type)) == null) {
      return false;
    }
    users.add(type.getName());
    return true;
  }

  private boolean addLoader(Field field) {
    MethodNode method = uses(field).loader().orElse(null);
    if (method == null) {
      return false;
    }
    Class<?> owner = field.getDeclaringClass();
    String receiver =
        code.read.stream()
            .filter(each -> code.isObject(each) && each.owner().equals(Type.getInternalName(owner)))
            .filter(each -> !Modifier.isStatic(method.access) && !each.name().equals("Companion"))
            .map(each -> owner.getName() + "#" + each.name())
            .findFirst()
            .orElse(null);
    if (receiver == null && !Modifier.isStatic(method.access)) {
      return false;
    }
    new OpenOutputs(code, classes).checkLoader(Type.getInternalName(owner), method);
    loaders.put(owner.getName() + "#" + method.name, receiver);
    return true;
  }

  private CleanJvm.Question question(List<Slot> asked) {
    return new CleanJvm.Question(asked.stream().map(Slot::question).toList(), users);
  }

  private List<Slot> differing(List<Slot> asked, List<String> fresh) {
    List<Slot> differing = new ArrayList<>();
    for (int i = 0; i < asked.size(); i++) {
      Slot slot = asked.get(i);
      if (!slot.digest().equals(fresh.get(i)) || isChangedUnseen(slot)) {
        differing.add(slot);
      }
    }
    return differing;
  }

  /** Leaves out the parts of what differs as a whole. */
  private static List<Slot> whole(Collection<Slot> changed) {
    return changed.stream()
        .filter(
            part -> changed.stream().noneMatch(slot -> part.path().startsWith(slot.path() + "/")))
        .toList();
  }

  /** Where a value cannot be looked into, what the program does with it decides. */
  private boolean isChangedUnseen(Slot slot) {
    return slot.print().blind
        && !slot.opened()
        && (isAssigned(slot) || (isTool(slot) && uses(slot.field()).isSetUpOutside()));
  }

  /** Returns whether it holds a library's object, such as a JSON mapper, and no collection. */
  private boolean isTool(Slot slot) {
    Object value = slot.value();
    return value != null
        && !value.getClass().isSynthetic()
        && !(value instanceof Map || value instanceof Iterable || isUsers(value.getClass()))
        && !value
            .getClass()
            .getName()
            .matches("(\\[|scala\\.|kotlin\\.|java\\.util\\.(Optional|.*Atomic)).*");
  }

  /** Option parsers and injectors assign an annotated field by reflection. */
  private boolean isAssigned(Slot slot) {
    return !slot.isFinal()
        && (uses(slot.field()).isAssignedOutside()
            || slot.field().getDeclaredAnnotations().length > 0);
  }

  /** Returns whether the rest of the program has a way to change it. */
  private boolean isTouched(Slot slot) {
    return isAssigned(slot)
        || (!slot.opened() && slot.print().mutable && uses(slot.field()).isReadOutside());
  }

  /**
   * A trial fills a cache again, also one inside a library's object. An object of the user's with
   * fields to set may have been set up since it was made.
   */
  private boolean isCache(Slot slot) {
    if (slot.print().blind && isTool(slot) && !isChangedUnseen(slot) && slot.isFinal()) {
      return true;
    }
    return !slot.loaded()
        && (slot.value() instanceof Map || !slot.print().settable)
        && uses(slot.field()).isCache();
  }

  /** Returns why a value cannot travel, with the fix. */
  private Optional<String> obstacle(Slot slot) {
    if (slot.field().getDeclaringClass().isInterface()) {
      return Optional.of("a field of an interface cannot be set in a trial. Move it to a class.");
    }
    try {
      new Serializer().serialize(slot.value());
    } catch (IOException e) {
      return Optional.of("its value " + Unshippable.why(slot.value(), e, code, language));
    }
    return Optional.empty();
  }

  /** A constant that is the very same object goes too, so that the two stay the same. */
  @SuppressWarnings("ReferenceEquality")
  private void send(Slot changed, Map<String, @Nullable Object> values) {
    for (Slot slot : slots) {
      if (slot == changed
          || (slot.value() == changed.value()
              && !Fingerprint.isPlain(slot.value())
              && !slot.path().contains("/")
              && !slot.field().getDeclaringClass().isInterface())) {
        values.put(slot.path(), slot.value());
        open(slot.field());
      }
    }
  }

  private void open(Field field) {
    if (Modifier.isStatic(field.getModifiers()) && Modifier.isFinal(field.getModifiers())) {
      finals.add(field);
    }
  }

  private FieldUses uses(Field field) {
    return new FieldUses(field, code, classes);
  }

  private static String path(Field field) {
    return field.getDeclaringClass().getName() + "#" + field.getName();
  }
}
