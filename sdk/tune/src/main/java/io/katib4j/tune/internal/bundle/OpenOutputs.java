package io.katib4j.tune.internal.bundle;

import static java.util.Objects.requireNonNull;

import io.katib4j.tune.internal.bundle.ReachableCode.StaticField;
import java.io.DataOutput;
import java.io.Flushable;
import java.nio.channels.Channel;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * Refuses static initializers that would overwrite a file in each JVM that runs them. It reads
 * bytecode, since a writer does not tell where it writes, and may be kept anywhere or closed.
 */
final class OpenOutputs {
  private static final Pattern OPENS_BY_NAME =
      Pattern.compile(
          "java/(io/(FileWriter|FileOutputStream|PrintWriter|PrintStream|RandomAccessFile)|util/Formatter)\\.<init>\\(Ljava/lang/String;.*|java/util/logging/FileHandler\\.<init>.*");
  private static final Pattern WRITES_WHOLE =
      Pattern.compile(
          "(java/nio/file/Files|kotlin/io/.*Kt)\\.write(String|Text|Bytes|Lines)?(\\$default)?\\(.*");
  private static final Pattern REMOVES =
      Pattern.compile(
          "(java/nio/file/Files\\.(delete|deleteIfExists|move)|java/io/File\\.(delete|renameTo))\\(.*");
  private static final Pattern FILE = Pattern.compile("L(java/io/File|java/nio/file/Path);");
  private static final Pattern NO_HOLDER =
      Pattern.compile("\\w|L(java/lang/String|java/io/File|java/nio/file/Path);");

  private final ReachableCode code;
  private final ClassFiles classes;
  private final Set<String> checked = new HashSet<>();

  /** The fields that name a temporary file, which each JVM has for itself. */
  private final Set<String> temporary = new HashSet<>();

  OpenOutputs(ReachableCode code, ClassFiles classes) {
    this.code = code;
    this.classes = classes;
  }

  /** Checks the initializer of a class, and those that it sets off. */
  void checkInitializer(String name) {
    ClassNode type = code.node(name);
    if (type == null || !checked.add(name)) {
      return;
    }
    for (List<AbstractInsnNode> part : Instructions.initializers(type)) {
      check(name, part);
    }
  }

  /** Checks a method that fills a static field, which other JVMs call as they start. */
  void checkLoader(String owner, MethodNode method) {
    check(owner, Arrays.asList(method.instructions.toArray()));
  }

  private void check(String owner, List<AbstractInsnNode> part) {
    List<FieldInsnNode> fields =
        only(FieldInsnNode.class, part).filter(use -> use.owner.equals(owner)).toList();
    // A lambda is kept for later, unless the output comes from it.
    boolean lambdas = fields.stream().anyMatch(use -> isOutput(Type.getType(use.desc)));
    List<AbstractInsnNode> run = new ArrayList<>();
    follow(part, lambdas, new HashSet<>(), run);
    if (calls(run, "createTemp(File|Directory).*")
        || only(FieldInsnNode.class, run)
            .anyMatch(use -> temporary.contains(use.owner + use.name))) {
      fields.stream()
          .filter(use -> use.getOpcode() == Opcodes.PUTSTATIC && FILE.matcher(use.desc).matches())
          .forEach(use -> temporary.add(use.owner + use.name));
      return;
    }
    // What is written whole if it is missing is a cache.
    boolean guarded = !lambdas && calls(run, "exists|notExists|isFile|isRegularFile");
    boolean closed = calls(run, "close|closeFinally");
    for (MethodInsnNode call : only(MethodInsnNode.class, run).toList()) {
      boolean whole = WRITES_WHOLE.matcher(signature(call)).matches();
      if (REMOVES.matcher(signature(call)).matches()
          || ((whole || opens(call)) && overwrites(call) && !(guarded && (whole || closed)))) {
        throw refusal(owner, fields, call);
      }
    }
  }

  /** Gathers the instructions that some run, with those of the user's methods that they call. */
  private void follow(
      List<AbstractInsnNode> part,
      boolean lambdas,
      Set<MethodNode> seen,
      List<AbstractInsnNode> run) {
    run.addAll(part);
    only(FieldInsnNode.class, part).forEach(use -> checkInitializer(use.owner));
    Stream<MethodInsnNode> deferred =
        only(InvokeDynamicInsnNode.class, lambdas ? part : List.of())
            .flatMap(each -> only(Handle.class, Arrays.asList(each.bsmArgs)))
            .map(
                to ->
                    new MethodInsnNode(
                        Opcodes.INVOKESTATIC, to.getOwner(), to.getName(), to.getDesc()));
    for (MethodInsnNode call : Stream.concat(only(MethodInsnNode.class, part), deferred).toList()) {
      for (ClassNode type = code.node(call.owner); type != null; type = code.node(type.superName)) {
        checkInitializer(type.name);
        for (MethodNode method : type.methods) {
          if (method.name.equals(call.name) && method.desc.equals(call.desc) && seen.add(method)) {
            follow(Arrays.asList(method.instructions.toArray()), lambdas, seen, run);
          }
        }
      }
    }
  }

  /** Returns whether the JDK or a library makes an output of a file. */
  private boolean opens(MethodInsnNode call) {
    return OPENS_BY_NAME.matcher(signature(call)).matches()
        || (FILE.matcher(call.desc).find()
            && code.node(call.owner) == null
            && isOutput(
                call.name.equals("<init>")
                    ? Type.getObjectType(call.owner)
                    : Type.getReturnType(call.desc)));
  }

  private boolean isOutput(Type type) {
    try {
      return type.getSort() == Type.OBJECT && isOutput(classes.load(type.getInternalName()));
    } catch (ClassNotFoundException | LinkageError e) {
      return false;
    }
  }

  private static boolean isOutput(Class<?> type) {
    return Stream.of(
            Flushable.class, DataOutput.class, Channel.class, java.util.logging.Handler.class)
        .anyMatch(kind -> kind.isAssignableFrom(type));
  }

  /** Returns false if the call's own arguments say that it appends or only reads. */
  private static boolean overwrites(MethodInsnNode call) {
    AbstractInsnNode last = requireNonNull(Instructions.before(call));
    if (call.desc.contains("Z)") && !call.desc.contains("ZZ)")) {
      return last.getOpcode() != Opcodes.ICONST_1;
    }
    if (call.owner.equals("java/io/RandomAccessFile")) {
      return !(last instanceof LdcInsnNode mode && mode.cst.equals("r"));
    }
    Set<String> options = new HashSet<>();
    for (AbstractInsnNode each = last;
        each != null
            && !(each instanceof MethodInsnNode other && other.desc.contains("OpenOption"));
        each = each.getPrevious()) {
      if (each instanceof FieldInsnNode use && use.owner.endsWith("/StandardOpenOption")) {
        options.add(use.name);
      }
    }
    return !options.contains("APPEND")
        && (options.contains("WRITE") || !call.desc.endsWith("Channel;"));
  }

  private static IllegalArgumentException refusal(
      String owner, List<FieldInsnNode> fields, MethodInsnNode call) {
    List<String> labels =
        fields.stream()
            .filter(use -> !NO_HOLDER.matcher(use.desc).matches())
            .map(use -> new StaticField(owner, use.name, false).label())
            .distinct()
            .toList();
    return new IllegalArgumentException(
        "Cannot ship the objective: the static initializer of "
            + (labels.isEmpty() ? owner.replace('/', '.') : String.join(" or ", labels))
            + " writes, moves or deletes a file, with "
            + (call.owner + "." + call.name).replaceAll(".*/|\\.<init>", "")
            + ". It would run again in each trial's JVM, and overwrite that file. Open it in your"
            + " main method, open it to append, or move it to a class that the objective does not"
            + " use. A trial writes its own files under trial.outputDirectory().");
  }

  private static boolean calls(List<AbstractInsnNode> run, String names) {
    return only(MethodInsnNode.class, run).anyMatch(call -> call.name.matches(names));
  }

  private static String signature(MethodInsnNode call) {
    return call.owner + "." + call.name + call.desc;
  }

  private static <T> Stream<T> only(Class<T> kind, List<?> all) {
    return all.stream().filter(kind::isInstance).map(kind::cast);
  }
}
