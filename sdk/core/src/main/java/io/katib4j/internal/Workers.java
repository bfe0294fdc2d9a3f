package io.katib4j.internal;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.StackWalker.Option;
import java.lang.StackWalker.StackFrame;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Tells a thread that does one job from a worker, which does whatever it is handed.
 *
 * <p>Anyone can write a pool, so workers are known by their shape and not by name: a method on the
 * stack loops, and either has a task running above it or takes from a queue.
 */
final class Workers {
  private static final StackWalker STACK =
      StackWalker.getInstance(Set.of(Option.RETAIN_CLASS_REFERENCE, Option.SHOW_HIDDEN_FRAMES));
  private static final Pattern TAKES =
      Pattern.compile(
          ".*\\.((take|poll)(First|Last)?|drainTo|dequeue|receive|exchange|wait)|.*(Queue|Deque)\\.(remove.*|pop)|.*/Condition\\.await.*");
  private static final ClassValue<Map<String, Shape>> SHAPES =
      new ClassValue<>() {
        @Override
        protected Map<String, Shape> computeValue(Class<?> type) {
          try (InputStream file =
              type.getResourceAsStream("/" + type.getName().replace('.', '/') + ".class")) {
            return file == null
                ? Map.of()
                : shapes(new DataInputStream(new BufferedInputStream(file)));
          } catch (IOException | RuntimeException e) {
            return Map.of();
          }
        }
      };

  /** What a method's code does. */
  private static final class Shape {
    boolean loops;

    /** Whether it takes from a queue, itself or through other methods of its class. */
    boolean takes;

    /** The methods of its class that it calls. */
    final Set<String> helpers = new HashSet<>();
  }

  private Workers() {}

  /** Returns whether the calling thread is a worker. It reads class files, so keep the answer. */
  static boolean isWorker() {
    if (Thread.currentThread() instanceof ForkJoinWorkerThread) {
      return true;
    }
    List<StackFrame> frames = STACK.walk(all -> all.collect(Collectors.toList()));
    boolean handedOver = false;
    for (StackFrame frame : frames) {
      Class<?> type = frame.getDeclaringClass();
      boolean generated = type.getName().contains("/");
      if (!generated && type != Thread.class && type != Workers.class) {
        Shape shape = SHAPES.get(type).get(frame.getMethodName() + frame.getDescriptor());
        handedOver |= shape != null && shape.takes;
        // Code with no class file, as in a notebook, may well loop.
        if (handedOver && (shape == null || shape.loops)) {
          return true;
        }
      }
      handedOver |= isTask(type, frame.getMethodName());
    }
    return false;
  }

  private static boolean isTask(Class<?> type, String method) {
    return (method.equals("run") && Runnable.class.isAssignableFrom(type))
        || (method.equals("call") && Callable.class.isAssignableFrom(type))
        || (method.equals("get") && Supplier.class.isAssignableFrom(type));
  }

  /** Reads a class file (JVMS chapter 4) into each method's shape, by name and descriptor. */
  private static Map<String, Shape> shapes(DataInputStream in) throws IOException {
    in.readNBytes(8);
    int count = in.readUnsignedShort();
    String[] text = new String[count];
    int[] first = new int[count];
    int[] second = new int[count];
    boolean[] takes = new boolean[count];
    for (int i = 1; i < count; i++) {
      int tag = in.readUnsignedByte();
      if (tag == 1) {
        text[i] = in.readUTF();
      } else if (tag == 5 || tag == 6) {
        in.readLong();
        i++;
      } else if (tag == 15) {
        in.readNBytes(3);
      } else {
        first[i] = in.readUnsignedShort();
        boolean single = tag == 7 || tag == 8 || tag == 16 || tag >= 19;
        second[i] = single ? 0 : in.readUnsignedShort();
        takes[i] = tag == 10 || tag == 11;
      }
    }
    in.readNBytes(2);
    int self = in.readUnsignedShort();
    in.readNBytes(2);
    Map<Integer, String> helpers = new HashMap<>();
    for (int i = 1; i < count; i++) {
      if (takes[i]) {
        String name = text[first[second[i]]];
        takes[i] = TAKES.matcher(text[first[first[i]]] + "." + name).matches();
        if (first[i] == self) {
          helpers.put(i, name + text[second[second[i]]]);
        }
      }
    }
    in.readNBytes(2 * in.readUnsignedShort());
    Map<String, Shape> shapes = new HashMap<>();
    // Fields and then methods, which have one layout.
    for (int table = 0; table < 2; table++) {
      for (int members = in.readUnsignedShort(); members > 0; members--) {
        in.readNBytes(2);
        String member = text[in.readUnsignedShort()] + text[in.readUnsignedShort()];
        shapes.put(member, new Shape());
        for (int attributes = in.readUnsignedShort(); attributes > 0; attributes--) {
          boolean code = text[in.readUnsignedShort()].equals("Code");
          ByteBuffer body = ByteBuffer.wrap(in.readNBytes(in.readInt()));
          if (code) {
            shapes.put(member, shape(body, takes, helpers));
          }
        }
      }
    }
    for (boolean spread = true; spread; ) {
      spread = false;
      for (Shape shape : shapes.values()) {
        if (!shape.takes
            && shape.helpers.stream().map(shapes::get).anyMatch(it -> it != null && it.takes)) {
          shape.takes = true;
          spread = true;
        }
      }
    }
    return shapes;
  }

  /** Tries every offset as an instruction. An operand that looks like one can only refuse more. */
  private static Shape shape(ByteBuffer body, boolean[] takers, Map<Integer, String> helpers) {
    int start = 8;
    int end = start + body.getInt(4);
    Shape shape = new Shape();
    for (int at = start; at + 2 < end; at++) {
      int opcode = body.get(at) & 0xff;
      int operand = body.getShort(at + 1);
      boolean jump = (opcode >= 0x99 && opcode <= 0xa7) || opcode == 0xc6 || opcode == 0xc7;
      boolean call = opcode >= 0xb6 && opcode <= 0xb9;
      shape.loops |= jump && operand < 0 && at + operand >= start;
      int method = operand & 0xffff;
      if (call && method < takers.length) {
        shape.takes |= takers[method];
        String helper = helpers.get(method);
        if (helper != null) {
          shape.helpers.add(helper);
        }
      }
    }
    return shape;
  }
}
