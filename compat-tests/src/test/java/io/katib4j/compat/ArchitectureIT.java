package io.katib4j.compat;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.library.dependencies.SliceAssignment;
import com.tngtech.archunit.library.dependencies.SliceIdentifier;
import com.tngtech.archunit.library.dependencies.SliceRule;
import io.katib4j.compat.support.Checkout;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The directions in which modules and packages may depend on each other. */
class ArchitectureIT {
  private static final String TUNE = "io.katib4j.tune.internal.";
  private static final JavaClasses OURS =
      new ClassFileImporter()
          .importPaths(
              Stream.of("proto", "sdk/core", "sdk/tune", "dl4j-integration")
                  .map(module -> Checkout.ROOT.resolve(module + "/target/classes"))
                  .toList());

  private static final JavaClasses CORE =
      new ClassFileImporter().importPath(Checkout.ROOT.resolve("sdk/core/target/classes"));

  /** An interface with a static factory must name what it makes, and that must implement it. */
  private static final List<Edge> FACTORIES =
      List.of(
          // Objective.command(...). Stored bundles hold a serialized Program as their Objective.
          new Edge("Objective", "Program"),
          // Objective.scored(...), whose argument is the kind of Objective that it returns.
          new Edge("Objective", "ScoredObjective"),
          // MetricsReporter.builder().build().
          new Edge("MetricsReporter", "Reporters"));

  @Test
  void modulesPointOneWay() {
    forbid(
        "io.katib4j.proto..",
        "io.katib4j",
        "io.katib4j.internal..",
        "io.katib4j.tune..",
        "io.katib4j.dl4j..");
    for (String core : List.of("io.katib4j", "io.katib4j.internal..", "io.katib4j.testing")) {
      forbid(core, "io.katib4j.tune..", "io.katib4j.dl4j..");
    }
    forbid("io.katib4j.tune..", "io.katib4j.dl4j..");
    forbid("io.katib4j.dl4j..", "io.katib4j.tune..", "io.katib4j.proto..");
  }

  @Test
  void onlyProtoKnowsGrpc() {
    onlyIn(
        "io.katib4j.proto..", "io.grpc..", "com.google.protobuf..", "io.katib4j.proto.internal..");
  }

  @Test
  void onlyTheClusterBackendKnowsKubernetes() {
    onlyIn(TUNE + "cluster..", "io.fabric8.kubernetes.client..", "com.google.cloud..");
    noClasses()
        .that()
        .resideOutsideOfPackages(TUNE + "cluster..", TUNE + "manifest..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("io.fabric8..")
        .check(OURS);
  }

  @Test
  void theClustersJobsPointOneWay() {
    forbid(TUNE + "cluster.kube", TUNE + "cluster.delivery", TUNE + "cluster.katib");
    forbid(TUNE + "cluster.delivery", TUNE + "cluster.katib");
    onlyIn(TUNE + "cluster.delivery", "com.google.cloud..");
  }

  @Test
  void theEngineKnowsNoThreadsOrFiles() {
    forbid(TUNE + "engine", "java.util.concurrent..", "java.nio.file..", "java.io..");
  }

  @Test
  void theSpecAndTheResultsKnowNoBackend() {
    for (String neutral :
        List.of("spec", "run", "search", "engine", "analysis", "display", "page", "bundle")) {
      forbid(TUNE + neutral, TUNE + "local..", TUNE + "cluster..", TUNE + "manifest..");
    }
  }

  @Test
  void backendsShowNothing() {
    for (String backend : List.of("cluster..", "local", "host")) {
      forbid(TUNE + backend, TUNE + "display", TUNE + "page", TUNE + "command");
    }
  }

  @Test
  void tunesPackagesHaveNoCycle() {
    slices().matching(TUNE + "(**)").should().beFreeOfCycles().check(OURS);
  }

  @Test
  void coresClassesHaveNoCycleButThroughTheFactoriesOfItsApi() {
    coresClassesHaveNoCycle(FACTORIES).check(CORE);
  }

  @Test
  void eachOfThoseFactoriesDoesCloseACycle() {
    for (Edge needed : FACTORIES) {
      List<Edge> others = FACTORIES.stream().filter(edge -> !edge.equals(needed)).toList();
      assertThat(coresClassesHaveNoCycle(others).evaluate(CORE).hasViolation())
          .as(needed.toString())
          .isTrue();
    }
  }

  @Test
  void tunesInternalsButTheCommandsAndTheFileUseOnlyTheValuesOfItsApi() {
    noClasses()
        .that()
        .resideInAPackage(TUNE + ".")
        .and()
        .resideOutsideOfPackages(TUNE + "command", TUNE + "file")
        .should()
        .dependOnClassesThat(
            resideInAPackage("io.katib4j.tune")
                .and(not(JavaClass.Predicates.assignableTo(Enum.class)))
                .and(not(JavaClass.Predicates.assignableTo(Record.class)))
                .and(not(DescribedPredicate.describe("arrays", JavaClass::isArray))))
        .check(OURS);
  }

  private static SliceRule coresClassesHaveNoCycle(List<Edge> allowed) {
    SliceRule rule = slices().assignedFrom(new BySourceFile()).should().beFreeOfCycles();
    for (Edge edge : allowed) {
      rule = rule.ignoreDependency(inFile(edge.from), inFile(edge.to));
    }
    return rule;
  }

  private static DescribedPredicate<JavaClass> inFile(String name) {
    return JavaClass.Predicates.belongTo(JavaClass.Predicates.simpleName(name));
  }

  private static void forbid(String from, String... to) {
    noClasses()
        .that()
        .resideInAPackage(from)
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(to)
        .check(OURS);
  }

  private static void onlyIn(String home, String... libraries) {
    noClasses()
        .that()
        .resideOutsideOfPackage(home)
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(libraries)
        .check(OURS);
  }

  private record Edge(String from, String to) {}

  /** Counts a nested class as the one around it. */
  private static final class BySourceFile implements SliceAssignment {
    @Override
    public SliceIdentifier getIdentifierOf(JavaClass type) {
      return SliceIdentifier.of(type.getName().replaceFirst("\\$.*", ""));
    }

    @Override
    public String getDescription() {
      return "source files";
    }
  }
}
