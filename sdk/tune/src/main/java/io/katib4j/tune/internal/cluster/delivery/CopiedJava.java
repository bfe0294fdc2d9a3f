package io.katib4j.tune.internal.cluster.delivery;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.KatibException;
import io.katib4j.internal.Log;
import io.katib4j.internal.Names;
import io.katib4j.tune.internal.Notices;
import io.katib4j.tune.internal.cluster.kube.Kube;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A Java runtime that an init container copies into a pod whose own image has none. */
public final class CopiedJava {
  private static final String NAME = "katib4j-java";
  private static final String HOME = Placement.ROOT + "/java";
  private static final Pattern VERSION = Pattern.compile("version \"(?:1\\.)?(\\d+)");

  /** A runtime may have links that lead nowhere, so what counts is whether the copy runs. */
  private static final String COPY =
      "j=$(readlink -f \"$(command -v java)\") && cp -RL \"${j%/bin/java}\"/* "
          + HOME
          + "; exec "
          + HOME
          + "/bin/java -Xmx16m -version";

  private CopiedJava() {}

  /**
   * Returns the image to take Java from, or null if the trials' image has its own.
   *
   * @param shell one in the trials' image
   */
  static @Nullable String lender(
      Kube kube, DeliverySettings settings, String image, int needed, PodShell shell) {
    int own = version(ask(shell, "java"));
    if (own >= needed) {
      if (own < Runtime.version().feature()) {
        Log.warn(
            "The base image has Java "
                + own
                + ", and this program runs on "
                + Runtime.version().feature()
                + ". Trials fail if they call newer methods or use preview features. Choose"
                + " another with baseImage(...).");
      }
      return null;
    }
    String lender = settings.images().javaFor(needed);
    Notices.say(
        "The base image has no Java " + needed + ", so pods take theirs from " + lender + ".");
    ObjectNode probe = HelperPod.describe(PodTemplate.placed(image, settings).apart());
    addTo(probe, lender);
    try (HelperPod helper = HelperPod.start(kube, probe, settings.startTimeout())) {
      String answer = ask(helper.shell(), HOME + "/bin/java");
      if (version(answer) < needed) {
        throw new KatibException(
            "Cannot run on the base image: trials need Java "
                + needed
                + ", and that of "
                + lender
                + " says there "
                + Names.quote(answer.strip())
                + ". It needs glibc, which an image on musl, such as Alpine, lacks. Use a Debian or"
                + " Ubuntu image, add Java to yours, or name a Java that suits it with"
                + " javaImage(...) or KATIB4J_JAVA_IMAGE.");
      }
    }
    return lender;
  }

  /** Has a pod's {@code java} be that of an image, unless that is null. */
  public static void addTo(ObjectNode pod, @Nullable String lender) {
    if (lender == null) {
      return;
    }
    ObjectNode container = PodTemplate.containerOf(pod);
    ObjectNode init = pod.withArray("/spec/initContainers").addObject();
    // A pod asks for the most of its containers, so this one adds nothing to that.
    init.setAll(container.deepCopy().retain("securityContext", "resources"));
    init.put("name", NAME).put("image", lender);
    // Kubernetes turns $$ into $.
    init.putArray("command").add("sh").add("-c").add(COPY.replace("$", "$$"));
    pod.withArray("/spec/volumes").addObject().put("name", NAME).putObject("emptyDir");
    for (ObjectNode each : new ObjectNode[] {init, container}) {
      each.withArray("/volumeMounts").addObject().put("name", NAME).put("mountPath", HOME);
    }
    ArrayNode command = container.withArray("/command");
    for (int i = 0; i < command.size(); i++) {
      if (command.get(i).asText().equals("java")) {
        command.set(i, HOME + "/bin/java");
      }
    }
  }

  /** Returns the image that a pod takes Java from, or null. */
  static @Nullable String of(JsonNode pod) {
    return pod.at("/spec/initContainers")
        .valueStream()
        .filter(each -> each.path("name").asText().equals(NAME))
        .map(each -> each.path("image").asText())
        .findFirst()
        .orElse(null);
  }

  private static String ask(PodShell shell, String java) {
    return shell.run(
        "check the base image's Java", java + " -Xmx16m -version 2>&1 </dev/null || true\n");
  }

  private static int version(String answer) {
    Matcher version = VERSION.matcher(answer);
    return version.find() ? Integer.parseInt(version.group(1)) : 0;
  }
}
