package io.katib4j.compat.matrix;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.compat.support.Checkout;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * Downloads and compiles the matrix's cases with Maven, before the tests, which have no network.
 */
public final class MatrixBuild {
  private MatrixBuild() {}

  public static void main(String[] args) throws Exception {
    String schema =
        Files.readString(Checkout.ROOT.resolve("proto/src/main/proto/db_manager.proto"))
            .replace("io.katib4j.proto.internal.wire", "user.wire");
    String pom = Checkout.resource("matrix/module-pom.xml");
    String source = Checkout.resource("matrix/UserGrpc.java.txt");
    String inputs = Files.readString(Case.LIST) + schema + pom + source;
    Path stamp = Case.BUILT.resolve("inputs.txt");
    if (Files.exists(stamp) && Files.readString(stamp).equals(inputs)) {
      return;
    }
    StringBuilder modules = new StringBuilder();
    for (Case each : Case.of("grpc", "library", "boot", "language", "spark", "lint")) {
      boolean grpc = each.kind().equals("grpc");
      String name = each.folder().getFileName().toString();
      write(
          each.folder().resolve("pom.xml"),
          pom.replace("@NAME@", name)
              .replace(
                  "@DEPENDENCIES@",
                  dependencies(each).stream().map(MatrixBuild::dependency).collect(joining()))
              .replace("@GENERATE@", grpc ? "generate-sources" : "none")
              .replace("@GRPC@", each.name())
              .replace("@PROTOC@", grpc ? each.words().get(0) : "none"));
      if (grpc) {
        write(each.folder().resolve("src/main/proto/db_manager.proto"), schema);
        write(each.folder().resolve("src/main/java/UserGrpc.java"), source);
      }
      modules.append("<module>").append(name).append("</module>");
    }
    write(
        Case.BUILT.resolve("pom.xml"),
        "<project><modelVersion>4.0.0</modelVersion><groupId>matrix</groupId><artifactId>all</artifactId><version>1</version>"
            + "<packaging>pom</packaging><modules>"
            + modules
            + "</modules></project>");
    int status =
        new ProcessBuilder(
                Checkout.maven().toString(),
                "-B",
                "-q",
                "-Dmaven.repo.local=" + System.getProperty("maven.repository"),
                "compile",
                "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:build-classpath")
            .directory(Case.BUILT.toFile())
            .inheritIO()
            .start()
            .waitFor();
    assertThat(status).as("Maven's status").isZero();
    write(stamp, inputs);
  }

  private static List<String> dependencies(Case each) {
    return switch (each.kind()) {
      case "grpc" ->
          List.of(
              "com.google.protobuf:protobuf-java:" + each.words().get(0),
              "io.grpc:grpc-netty-shaded:" + each.name(),
              "io.grpc:grpc-protobuf:" + each.name(),
              "io.grpc:grpc-stub:" + each.name(),
              "javax.annotation:javax.annotation-api:1.3.2");
      case "boot" -> List.of("org.springframework.boot:spring-boot-loader:" + each.name());
      default -> each.words().subList(1, each.words().size());
    };
  }

  private static String dependency(String coordinates) {
    return coordinates.replaceAll(
        "(.*):(.*):(.*)",
        "<dependency><groupId>$1</groupId><artifactId>$2</artifactId><version>$3</version></dependency>");
  }

  private static void write(Path file, String text) throws IOException {
    Files.createDirectories(file.getParent());
    Files.writeString(file, text);
  }
}
