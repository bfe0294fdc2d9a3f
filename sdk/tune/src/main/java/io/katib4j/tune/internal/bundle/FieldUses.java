package io.katib4j.tune.internal.bundle;

import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/** What values cannot tell about a field: who assigns it, and whether it is filled on demand. */
record FieldUses(Field field, ReachableCode code, ClassFiles classes) {
  private static final String SETTER =
      "(set|add|put|load|register|configure|enable|disable)([A-Z].*)?|.*\\$eq";

  /** Returns whether code that a trial does not run gives the field a value. */
  boolean isAssignedOutside() {
    return outside(
        each -> assigns(each) || calls(each, "set" + field.getName(), field.getName() + "_$eq"));
  }

  boolean isReadOutside() {
    return outside(each -> reads(each) || calls(each, "get" + field.getName(), field.getName()));
  }

  /** Returns whether code that a trial does not run calls the like of a setter on its value. */
  boolean isSetUpOutside() {
    String type = Type.getInternalName(field.getType());
    return outside(
        each ->
            reads(each)
                && callsAfter(each)
                    .anyMatch(call -> call.owner.equals(type) && call.name.matches(SETTER)));
  }

  /** Returns whether only the objective's own code fills the field, and looks into it first. */
  boolean isCache() {
    if (field.getName().matches(".*\\$(delegate|lzy\\d+)")) {
      return true;
    }
    List<MethodNode> fillers = methods().filter(method -> has(method, this::fills)).toList();
    return !fillers.isEmpty()
        && fillers.stream().allMatch(method -> code.runs(method) && looksFirst(method));
  }

  /** Returns a method of the objective's that fills the field, and from then on only returns. */
  Optional<MethodNode> loader() {
    return Stream.ofNullable(code.node(owner()))
        .flatMap(type -> type.methods.stream())
        .filter(method -> method.desc.startsWith("()") && code.runs(method))
        .filter(method -> has(method, this::assigns) && returnsIfSet(method))
        .findFirst();
  }

  private boolean returnsIfSet(MethodNode method) {
    boolean tested = false;
    AbstractInsnNode each = method.instructions.getFirst();
    for (int left = method.instructions.size(); each != null && left > 0; left--) {
      switch (each.getOpcode()) {
        case Opcodes.RETURN, Opcodes.ARETURN, Opcodes.IRETURN -> {
          return tested;
        }
        case Opcodes.IFNONNULL, Opcodes.IFNE, Opcodes.GOTO -> {
          tested = true;
          each = ((JumpInsnNode) each).label;
        }
        case Opcodes.IFNULL, Opcodes.IFEQ -> tested = true;
        case -1, Opcodes.ALOAD, Opcodes.ASTORE, Opcodes.DUP, Opcodes.POP, Opcodes.LDC -> {}
        case Opcodes.MONITORENTER, Opcodes.MONITOREXIT, Opcodes.CHECKCAST, Opcodes.GETSTATIC -> {}
        default -> {
          // Kotlin's "!!".
          if (!calls(each, "checkNotNull")) {
            return false;
          }
        }
      }
      each = each.getNext();
    }
    return false;
  }

  private boolean looksFirst(MethodNode method) {
    return method.name.endsWith("$lzycompute")
        || has(
            method, each -> reads(each) && isFollowedBy(each, "(get|contains|computeIf|putIf).*"))
        || (has(method, this::reads)
            && has(
                method,
                each ->
                    each.getOpcode() == Opcodes.IFNULL || each.getOpcode() == Opcodes.IFNONNULL));
  }

  private boolean fills(AbstractInsnNode each) {
    return assigns(each)
        || (reads(each) && isFollowedBy(each, "(put|compute|getOrElseUpdate|update).*"));
  }

  /** Returns whether a call on a map, of such a name, comes before the statement ends. */
  private boolean isFollowedBy(AbstractInsnNode read, String names) {
    return field.getType().getName().contains("Map")
        && callsAfter(read).anyMatch(call -> call.name.matches(names));
  }

  private static Stream<MethodInsnNode> callsAfter(AbstractInsnNode read) {
    return Stream.iterate(read, Objects::nonNull, each -> ends(each) ? null : each.getNext())
        .filter(MethodInsnNode.class::isInstance)
        .map(MethodInsnNode.class::cast);
  }

  private static boolean ends(AbstractInsnNode each) {
    return each.getOpcode() == Opcodes.POP
        || (each instanceof MethodInsnNode call
            && call.desc.endsWith(")V")
            && !call.name.matches("<init>|checkNotNull.*"));
  }

  private boolean outside(Predicate<AbstractInsnNode> use) {
    // Kotlin and Scala write accessors whether or not anything calls them.
    return methods()
        .filter(method -> !code.runs(method) && !isAccessor(method.name))
        .anyMatch(method -> has(method, use));
  }

  private boolean isAccessor(String method) {
    String name = field.getName();
    return method.startsWith("access$")
        || Stream.of(name, "get" + name, "set" + name, name + "_$eq")
            .anyMatch(method::equalsIgnoreCase);
  }

  private Stream<MethodNode> methods() {
    return classes.mentioning(owner()).stream()
        .flatMap(name -> Stream.ofNullable(code.node(name)))
        .flatMap(
            type ->
                type.methods.stream()
                    .filter(method -> !(type.name.equals(owner()) && method.name.startsWith("<"))));
  }

  private boolean assigns(AbstractInsnNode each) {
    return names(each) && !reads(each) && each.getPrevious().getOpcode() != Opcodes.ACONST_NULL;
  }

  private boolean reads(AbstractInsnNode each) {
    return names(each)
        && (each.getOpcode() == Opcodes.GETSTATIC || each.getOpcode() == Opcodes.GETFIELD);
  }

  private boolean names(AbstractInsnNode each) {
    return each instanceof FieldInsnNode use
        && use.owner.equals(owner())
        && use.name.equals(field.getName());
  }

  private static boolean calls(AbstractInsnNode each, String... names) {
    return each instanceof MethodInsnNode call
        && Arrays.stream(names).anyMatch(call.name::equalsIgnoreCase);
  }

  private static boolean has(MethodNode method, Predicate<AbstractInsnNode> test) {
    return Arrays.stream(method.instructions.toArray()).anyMatch(test);
  }

  private String owner() {
    return Type.getInternalName(field.getDeclaringClass());
  }
}
