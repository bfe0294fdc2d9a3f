package io.katib4j.tune.internal.bundle;

import java.io.ObjectStreamClass;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Set;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldNode;

/** Two things that reflection does not do for static fields. */
final class Statics {
  private static final String VERSION = "serialVersionUID";

  private Statics() {}

  /**
   * Returns whether a class's initializer has run. If not, the program has changed none of its
   * fields, and reading one might load data or natives that only a trial needs.
   */
  static boolean isStarted(Class<?> type) {
    try {
      if (Runtime.version().feature() < 22) {
        Class<?> unsafe = Class.forName("sun.misc.Unsafe");
        Object instance = Captures.read(unsafe.getDeclaredField("theUnsafe"), null);
        return !(Boolean)
            unsafe.getMethod("shouldBeInitialized", Class.class).invoke(instance, type);
      }
      for (Field field : type.getDeclaredFields()) {
        if (Modifier.isStatic(field.getModifiers())) {
          return !MethodHandles.privateLookupIn(type, MethodHandles.lookup())
              .unreflectVarHandle(field)
              .getClass()
              .getSimpleName()
              .equals("LazyInitializingVarHandle");
        }
      }
      return false;
    } catch (ReflectiveOperationException e) {
      // Reading a field then starts the class, which costs only time.
      return true;
    }
  }

  /** Returns a class's bytecode in which those of the fields that it declares are not final. */
  static byte[] settable(Class<?> type, byte[] bytecode, Set<Field> fields) {
    ClassNode node = new ClassNode();
    ClassFiles.reader(bytecode).accept(node, 0);
    for (FieldNode each : node.fields) {
      if (fields.stream()
          .anyMatch(
              field -> field.getDeclaringClass() == type && field.getName().equals(each.name))) {
        each.access &= ~Opcodes.ACC_FINAL;
      }
    }
    // The version that Java computes for a class depends on its fields' modifiers.
    ObjectStreamClass serial = ObjectStreamClass.lookup(type);
    if (serial != null && node.fields.stream().noneMatch(field -> field.name.equals(VERSION))) {
      int access =
          Opcodes.ACC_PRIVATE | Opcodes.ACC_STATIC | Opcodes.ACC_FINAL | Opcodes.ACC_SYNTHETIC;
      node.fields.add(new FieldNode(access, VERSION, "J", null, serial.getSerialVersionUID()));
    }
    ClassWriter writer = new ClassWriter(0);
    node.accept(writer);
    byte[] bytes = writer.toByteArray();
    bytes[7] = bytecode[7];
    return bytes;
  }
}
