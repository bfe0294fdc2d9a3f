package io.katib4j.internal.trial;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.katib4j.KatibException;
import io.katib4j.internal.Address;
import io.katib4j.internal.channel.Wire;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.Proxy;
import java.net.Socket;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What tells one attempt from another. A fresh JVM has it in its environment and arguments, and one
 * that is reused reads each from its standard input.
 */
public final class Assignment {
  final List<String> arguments;
  private final Map<String, String> variables;

  public Assignment(Map<String, String> variables, List<String> arguments) {
    this.variables = variables;
    this.arguments = arguments;
  }

  /** Returns what a reused JVM prints when its trial has succeeded and it can take another. */
  public static byte[] readySignal(String mark) {
    return ("\0" + mark).getBytes(UTF_8);
  }

  /** Reads the next one, or returns null if there will be none. */
  static @Nullable Assignment read(DataInputStream in) throws IOException {
    if (in.read() < 0) {
      return null;
    }
    Map<String, String> variables = new HashMap<>(System.getenv());
    for (int left = in.readInt(); left > 0; left--) {
      variables.put(in.readUTF(), in.readUTF());
    }
    List<String> arguments = new ArrayList<>();
    for (int left = in.readInt(); left > 0; left--) {
      arguments.add(in.readUTF());
    }
    return new Assignment(variables, arguments);
  }

  public void write(DataOutputStream out) throws IOException {
    out.write(1);
    out.writeInt(variables.size());
    for (Map.Entry<String, String> each : variables.entrySet()) {
      out.writeUTF(each.getKey());
      out.writeUTF(each.getValue());
    }
    out.writeInt(arguments.size());
    for (String argument : arguments) {
      out.writeUTF(argument);
    }
    out.flush();
  }

  /** Gives it to a JVM that has yet to start. */
  public void addTo(ProcessBuilder command) {
    command.environment().putAll(variables);
    command.command().addAll(arguments);
  }

  /** Returns a line to the host, whose calls wait that long for an answer, or with 0 for good. */
  Wire wire(int answerMillis) {
    Address address = Address.parse(required(TrialPlan.CHANNEL_VARIABLE));
    return new Wire(
        () ->
            Wire.connect(new Socket(Proxy.NO_PROXY), address.host(), address.port(), answerMillis),
        required(TrialPlan.KEY_VARIABLE));
  }

  String get(String variable, String fallback) {
    return variables.getOrDefault(variable, fallback);
  }

  String required(String variable) {
    String value = variables.get(variable);
    if (value == null) {
      throw new KatibException("The environment variable " + variable + " is not set");
    }
    return value;
  }
}
