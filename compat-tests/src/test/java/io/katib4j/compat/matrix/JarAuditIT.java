package io.katib4j.compat.matrix;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.katib4j.compat.support.Checkout;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.jar.JarFile;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import javax.xml.xpath.XPathConstants;
import javax.xml.xpath.XPathFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.w3c.dom.NodeList;
import org.xml.sax.InputSource;

/** What the published jars and POMs hold, and do not. */
class JarAuditIT {
  static List<Arguments> modules() {
    return List.of(
        Arguments.of(
            Checkout.PROTO, "io/katib4j/proto/", "proto/target/reduced-pom.xml", List.of()),
        Arguments.of(
            Checkout.CORE,
            "io/katib4j/",
            "sdk/core/pom.xml",
            List.of("katib4j-proto", "slf4j-api")),
        Arguments.of(
            Checkout.TUNE,
            "io/katib4j/tune/",
            "sdk/tune/target/reduced-pom.xml",
            List.of("katib4j-core")),
        Arguments.of(
            Checkout.DL4J,
            "io/katib4j/dl4j/",
            "dl4j-integration/pom.xml",
            List.of("katib4j-core")));
  }

  @ParameterizedTest
  @MethodSource("modules")
  void nothingLiesOutsideOurNamespaceAndThePomBringsNothingElse(
      Path jar, String home, String pom, List<String> dependencies) throws Exception {
    assertThat(files(jar))
        .filteredOn(
            name -> !name.startsWith(home) && !name.startsWith("META-INF/licenses/katib4j-"))
        .containsExactly("META-INF/MANIFEST.MF");
    assertThat(inherited(pom)).isEqualTo(dependencies);
    assertThat(inherited("pom.xml")).isEmpty();
  }

  @ParameterizedTest
  @MethodSource("modules")
  void noPublicSignatureHasAnInternalOrRelocatedType(Path jar) throws IOException {
    try (JarFile file = new JarFile(jar.toFile())) {
      List<JavaClass> api =
          new ClassFileImporter()
                  .withImportOption(location -> !location.contains("/internal/"))
                  .importJar(file)
                  .stream()
                  .filter(type -> type.getModifiers().toString().contains("PUBLIC"))
                  .toList();
      assertThat(api).isNotEmpty();
      for (JavaClass type : api) {
        Stream<JavaClass> used =
            type.getMembers().stream()
                .filter(
                    member -> member.getModifiers().toString().matches(".*(PUBLIC|PROTECTED).*"))
                .flatMap(member -> member.getAllInvolvedRawTypes().stream());
        assertThat(
                Stream.of(
                        used,
                        type.getAllRawSuperclasses().stream(),
                        type.getAllRawInterfaces().stream())
                    .flatMap(each -> each)
                    .map(JavaClass::getName))
            .as(type.getName())
            .noneMatch(name -> name.contains(".internal."));
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"proto", "tune"})
  void everyBundledLibraryHasItsLicence(String module) throws IOException {
    Path jar = module.equals("proto") ? Checkout.PROTO : Checkout.TUNE;
    String licences = "META-INF/licenses/katib4j-" + module + "/";
    String shaded = "io/katib4j/" + module + "/internal/shaded/";
    try (ZipFile zip = new ZipFile(jar.toFile())) {
      String list =
          new String(
              zip.getInputStream(zip.getEntry(licences + "THIRD-PARTY.txt")).readAllBytes(), UTF_8);
      List<String> rows = list.lines().filter(line -> line.endsWith(".txt")).toList();
      List<String> packages =
          rows.stream()
              .map(row -> shaded + row.substring(0, row.indexOf(' ')).replace('.', '/'))
              .toList();
      assertThat(files(jar))
          .filteredOn(
              name -> name.startsWith(shaded) && packages.stream().noneMatch(name::startsWith))
          .isEmpty();
      assertThat(Pattern.compile("\\S+\\.txt").matcher(list).results())
          .allMatch(name -> zip.getEntry(licences + name.group()).getSize() > 300);
    }
  }

  @Test
  void noClassReadsAPropertyOfTheUsersGrpcNettyOrPicocli() throws IOException {
    // A string constant is the byte 1, two bytes of length, and its text.
    Pattern property =
        Pattern.compile("\\x01\\x00[\\x00-\\x7f]((io\\.(grpc|netty)|picocli)\\.[\\w.]+)");
    for (Path jar : List.of(Checkout.PROTO, Checkout.TUNE)) {
      try (ZipFile zip = new ZipFile(jar.toFile())) {
        for (String name : files(jar)) {
          String bytes =
              new String(
                  zip.getInputStream(zip.getEntry(name)).readAllBytes(),
                  StandardCharsets.ISO_8859_1);
          assertThat(property.matcher(bytes).results().map(found -> found.group(1)))
              .as(name)
              .isEmpty();
        }
      }
    }
  }

  @Test
  void theRunnableJarHoldsTheOthersAndTheirLicences() throws IOException {
    Set<String> expected = new HashSet<>(Set.of("META-INF/LICENSE.txt"));
    for (Path jar : Checkout.TUNE_PATH) {
      files(jar).stream()
          .filter(name -> !jar.equals(Checkout.SLF4J) || name.startsWith("org/"))
          .forEach(expected::add);
    }
    assertThat(Set.copyOf(files(Checkout.CLI))).isEqualTo(expected);
  }

  private static List<String> files(Path jar) throws IOException {
    try (ZipFile zip = new ZipFile(jar.toFile())) {
      return zip.stream().filter(entry -> !entry.isDirectory()).map(ZipEntry::getName).toList();
    }
  }

  private static List<String> inherited(String pom) throws Exception {
    String path =
        "/*/*[name()='dependencies']/*[not(*[name()='scope']='test' or"
            + " *[name()='scope']='provided')]/*[name()='artifactId']";
    NodeList names =
        (NodeList)
            XPathFactory.newInstance()
                .newXPath()
                .evaluate(
                    path,
                    new InputSource(Checkout.ROOT.resolve(pom).toUri().toString()),
                    XPathConstants.NODESET);
    return IntStream.range(0, names.getLength())
        .mapToObj(i -> names.item(i).getTextContent())
        .toList();
  }
}
