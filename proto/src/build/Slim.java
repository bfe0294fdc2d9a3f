import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.commons.MethodRemapper;
import org.objectweb.asm.commons.Remapper;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * Rewrites the shaded jar so that it loads faster: it drops the libraries' methods that nothing can
 * call, which the JVM would parse and verify, and stores without compression what a call loads.
 *
 * <p>It errs towards keeping. A virtual method stays if any kept code calls one of that name and
 * descriptor on any class, or if the JDK declares one. For reflection, a method stays if its name
 * is a string in kept code, and a class that is a string or a literal keeps its constructors. No
 * field is dropped, and no instruction is changed. (ProGuard would need the JDK's jmods, which not
 * every JDK has.)
 */
public final class Slim {
  private static final String SHADED = "/internal/shaded/";
  private static final String INTERNAL = "io/katib4j/proto/internal/";

  private final Map<String, ClassNode> classes = new HashMap<>();
  private final Set<String> firstCall = new HashSet<>();
  private final Set<String> keptClasses = new HashSet<>();
  private final Set<MethodNode> keptMethods = new HashSet<>();
  private final Deque<MethodNode> unread = new ArrayDeque<>();

  /** Names, and names with descriptors, that keep a method of any class. */
  private final Set<String> called =
      new HashSet<>(
          List.of(
              "<clinit>",
              "<init>()V",
              "values",
              "readObject",
              "writeObject",
              "readResolve",
              "writeReplace"));

  /** Is told of every class that a piece of a class file names. */
  private final Remapper types =
      new Remapper(Opcodes.ASM9) {
        @Override
        public String map(String name) {
          keepClass(name);
          return name;
        }
      };

  public static void main(String[] args) throws Exception {
    Path jar = Path.of(args[0]);
    Slim slim = new Slim();
    Map<ZipEntry, byte[]> files = new LinkedHashMap<>();
    try (ZipFile zip = new ZipFile(jar.toFile())) {
      for (ZipEntry entry : Collections.list(zip.entries())) {
        files.put(entry, zip.getInputStream(entry).readAllBytes());
        if (entry.getName().endsWith(".class")) {
          slim.read(files.get(entry));
        } else if (entry.getName().equals(INTERNAL + "first-call.txt")) {
          new String(files.get(entry), UTF_8)
              .lines()
              .forEach(line -> slim.firstCall.add(INTERNAL + line.replace('.', '/') + ".class"));
        }
      }
    }
    slim.trace();
    try (OutputStream file = Files.newOutputStream(jar);
        ZipOutputStream zip = new ZipOutputStream(new BufferedOutputStream(file))) {
      for (Map.Entry<ZipEntry, byte[]> each : files.entrySet()) {
        String name = each.getKey().getName();
        if (!name.endsWith(".class") || !name.contains(SHADED)) {
          slim.write(zip, each.getKey(), each.getValue());
        } else if (slim.keptClasses.contains(name.replace(".class", ""))) {
          slim.write(zip, each.getKey(), slim.bytes(name.replace(".class", "")));
        }
      }
    }
  }

  private void read(byte[] bytes) {
    ClassNode type = new ClassNode();
    new ClassReader(bytes).accept(type, 0);
    if (type.name.contains(SHADED)) {
      for (MethodNode method : type.methods) {
        // Line numbers stay, for stack traces.
        method.localVariables = null;
        method.visibleLocalVariableAnnotations = null;
        method.invisibleLocalVariableAnnotations = null;
      }
    }
    classes.put(type.name, type);
  }

  private void trace() {
    for (ClassNode type : classes.values()) {
      if (!type.name.contains(SHADED)) {
        keepClass(type.name);
        type.methods.forEach(this::keepMethod);
      }
    }
    while (!unread.isEmpty()) {
      while (!unread.isEmpty()) {
        follow(unread.remove());
      }
      for (String name : keptClasses) {
        for (MethodNode method : classes.get(name).methods) {
          if (called.contains(method.name) || called.contains(method.name + method.desc)) {
            keepMethod(method);
          }
        }
      }
    }
  }

  private void follow(MethodNode method) {
    types.mapMethodDesc(method.desc);
    method.exceptions.forEach(this::keepClass);
    method.accept(
        new MethodRemapper(new MethodNode(0, method.name, method.desc, null, null), types));
    for (AbstractInsnNode instruction : method.instructions) {
      if (instruction instanceof MethodInsnNode call) {
        int opcode = call.getOpcode();
        boolean virtual = opcode == Opcodes.INVOKEVIRTUAL || opcode == Opcodes.INVOKEINTERFACE;
        call(call.owner, call.name + call.desc, virtual);
      } else if (instruction instanceof LdcInsnNode load) {
        constant(load.cst);
      } else if (instruction instanceof InvokeDynamicInsnNode lambda) {
        called.add(lambda.name);
        List.of(lambda.bsmArgs).forEach(this::constant);
      }
    }
  }

  private void constant(Object value) {
    if (value instanceof Handle handle) {
      int tag = handle.getTag();
      boolean virtual = tag == Opcodes.H_INVOKEVIRTUAL || tag == Opcodes.H_INVOKEINTERFACE;
      call(handle.getOwner(), handle.getName() + handle.getDesc(), virtual);
    } else if (value instanceof Type type && type.getSort() == Type.OBJECT) {
      reflected(type.getInternalName());
    } else if (value instanceof String text) {
      called.add(text);
      reflected(text.replace('.', '/'));
    }
  }

  private void reflected(String name) {
    ClassNode type = classes.get(name);
    if (type != null) {
      keepClass(name);
      type.methods.stream().filter(each -> each.name.equals("<init>")).forEach(this::keepMethod);
    }
  }

  private void call(String owner, String signature, boolean virtual) {
    ClassNode type = classes.get(owner);
    if (virtual) {
      called.add(signature);
    } else if (type != null) {
      for (MethodNode method : type.methods) {
        if (signature.equals(method.name + method.desc)) {
          keepMethod(method);
          return;
        }
      }
      parents(type).forEach(parent -> call(parent, signature, false));
    }
  }

  private void keepMethod(MethodNode method) {
    if (keptMethods.add(method)) {
      unread.add(method);
    }
  }

  private void keepClass(String name) {
    ClassNode type = classes.get(name);
    if (type == null || !keptClasses.add(name)) {
      return;
    }
    for (String parent : parents(type)) {
      keepClass(parent);
      if (parent.matches("(javax?|jdk|sun)/.*")) {
        calledByJdk(parent);
      }
    }
    types.mapSignature(type.signature, false);
    type.fields.forEach(field -> types.mapDesc(field.desc));
    if (name.contains("$")) {
      keepClass(name.substring(0, name.lastIndexOf('$')));
    }
    if (type.visibleAnnotations != null) {
      type.visibleAnnotations.forEach(annotation -> types.mapDesc(annotation.desc));
    }
    // Protobuf finds a message's methods by names that it puts together.
    if ((type.access & Opcodes.ACC_ANNOTATION) != 0
        || type.superName.contains("GeneratedMessage")) {
      type.methods.forEach(this::keepMethod);
    }
  }

  private void calledByJdk(String name) {
    try {
      Class<?> type =
          Class.forName(name.replace('/', '.'), false, ClassLoader.getPlatformClassLoader());
      List<Method> methods = new ArrayList<>(List.of(type.getMethods()));
      for (Class<?> each = type; each != null; each = each.getSuperclass()) {
        methods.addAll(List.of(each.getDeclaredMethods()));
      }
      methods.forEach(method -> called.add(method.getName() + Type.getMethodDescriptor(method)));
    } catch (ClassNotFoundException e) {
      throw new IllegalStateException("Cannot tell which methods of " + name + " are called", e);
    }
  }

  private static List<String> parents(ClassNode type) {
    List<String> parents = new ArrayList<>(type.interfaces);
    parents.add(type.superName);
    return parents;
  }

  private byte[] bytes(String name) {
    ClassNode type = classes.get(name);
    type.methods.retainAll(keptMethods);
    type.innerClasses.removeIf(
        inner -> classes.containsKey(inner.name) && !keptClasses.contains(inner.name));
    ClassWriter writer = new ClassWriter(0);
    type.accept(writer);
    return writer.toByteArray();
  }

  private void write(ZipOutputStream zip, ZipEntry original, byte[] bytes) throws IOException {
    ZipEntry entry = new ZipEntry(original.getName());
    entry.setTimeLocal(original.getTimeLocal());
    if (firstCall.contains(entry.getName())) {
      CRC32 crc = new CRC32();
      crc.update(bytes);
      entry.setMethod(ZipEntry.STORED);
      entry.setSize(bytes.length);
      entry.setCrc(crc.getValue());
    }
    zip.putNextEntry(entry);
    zip.write(bytes);
  }
}
