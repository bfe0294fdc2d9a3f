package io.katib4j.tune.internal.bundle;

import org.jspecify.annotations.Nullable;
import org.objectweb.asm.tree.ClassNode;

/** The language that a class was written in, and how each fix is spelled in it. */
enum Language {
  JAVA(
      "Create it inside the objective, or give it an interface that extends Serializable.",
      "Create it inside the objective, or make it Serializable.",
      "Copy the fields it needs to local variables, and call only static methods."),
  KOTLIN(
      "Create it inside the objective, or annotate the lambda with @JvmSerializableLambda.",
      "Create it inside the objective, or declare its class with \": java.io.Serializable\".",
      "Copy the properties it needs to local vals, and call only top-level functions."),
  SCALA(
      "Create it inside the objective, or give it a Scala function type.",
      "Create it inside the objective, or make its class a case class or extend Serializable.",
      "Copy the fields it needs to local vals, and call only methods of an object.");

  final String shipLambda;
  final String shipObject;
  final String dropThis;

  Language(String shipLambda, String shipObject, String dropThis) {

    this.shipLambda = shipLambda;
    this.shipObject = shipObject;
    this.dropThis = dropThis;
  }

  static Language of(@Nullable ClassNode type) {
    String source = type == null || type.sourceFile == null ? "" : type.sourceFile;
    if (source.matches(".*\\.kts?")) {
      return KOTLIN;
    }
    return source.matches(".*\\.(scala|sc)") ? SCALA : JAVA;
  }

  /** Returns an expression for the option that passes a property on, without showing its value. */
  String passProperty(String key) {
    return "\"-D"
        + key
        + "=\" + "
        + (this == SCALA ? "sys.props" : "System.getProperty")
        + "(\""
        + key
        + "\")";
  }
}
