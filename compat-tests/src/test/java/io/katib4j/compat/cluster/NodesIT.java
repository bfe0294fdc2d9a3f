package io.katib4j.compat.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.katib4j.compat.support.Command;
import io.katib4j.compat.support.Rig;
import io.katib4j.compat.support.Waits;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** What the rig itself must do under {@code compat-tests/cluster/run --nodes 2}. */
@Tag("rig")
@Tag("nodes")
@Tag("slow")
@Isolated
class NodesIT {
  private static final String FIRST = "node";
  private static final String GPU = "nvidia.com/gpu";
  private static final String ASKS_FOR_GPU = "resources: {limits: {" + GPU + ": 1}}";
  private static final String MOUNTS_DATA = "volumeMounts: [{name: data, mountPath: /data}]";

  private static String second;
  private static String gpuNode;

  private final String namespace = "nodes-" + UUID.randomUUID();

  @BeforeAll
  static void findNodes() throws Exception {
    List<String> plain = nodes("!" + GPU + ".present,kubernetes.io/hostname!=" + FIRST);
    assertThat(plain).as("run this test with --nodes 2").isNotEmpty();
    second = plain.get(0);
    gpuNode = nodes(GPU + ".present").get(0);
  }

  @BeforeEach
  void createNamespace() throws Exception {
    Rig.kubectl("create", "namespace", namespace);
    Waits.until(() -> kubectl("get", "serviceaccount", "default"));
  }

  @AfterEach
  void deleteNamespace() throws Exception {
    kubectl("delete", "pods", "--all", "--force");
    Rig.kubectl("delete", "namespace", namespace, "--wait=false");
  }

  @Test
  void podsReachEachOtherServicesAndTheRegistryButNothingOutside() throws Exception {
    List<String> nodes = List.of(FIRST, second, gpuNode);
    for (String node : nodes) {
      pod(node, "nodeName: " + node, "");
      kubectl("expose", "pod", node, "--port=80", "--target-port=8080");
    }
    for (String node : nodes) {
      assertThat(awaitRunning(node)).isEqualTo(node);
      assertThat(address(node)).startsWith(podNetwork(node));
    }
    assertThat(List.of(podNetwork(FIRST), podNetwork(second), podNetwork(gpuNode)))
        .doesNotHaveDuplicates();
    for (String from : nodes) {
      assertThat(kubectl("logs", from)).contains("serving as " + from);
      for (String to : nodes) {
        assertThat(fetch(from, address(to) + ":8080")).isEqualTo(to);
        if (!to.equals(from)) {
          Waits.until(() -> assertThat(fetch(from, to + "." + namespace)).isEqualTo(to));
        }
      }
      assertThat(fetch(from, "10.200.0.1:5000/v2/_catalog")).contains("busybox");
      pod("routes-" + from, "hostNetwork: true, nodeName: " + from, "");
      awaitRunning("routes-" + from);
      assertThat(exec("routes-" + from, "ip route").lines())
          .isNotEmpty()
          .allMatch(route -> route.matches("10\\.20[012]\\..*"));
    }
  }

  @Test
  void aBoundClaimIsUsableOnItsNodeOnly() throws Exception {
    String volume = claim();
    pod("writer", on(second) + ", " + volume, MOUNTS_DATA);
    awaitRunning("writer");
    exec("writer", "echo kept > /data/file");

    pod("near", volume, MOUNTS_DATA);
    assertThat(awaitRunning("near")).isEqualTo(second);
    assertThat(exec("near", "cat /data/file")).isEqualTo("kept");

    pod("far", on(FIRST) + ", " + volume, MOUNTS_DATA);
    awaitEvent("far", "didn't match PersistentVolume's node affinity");
    // Past the scheduler, it is the kubelet that refuses.
    pod("forced", "nodeName: " + FIRST + ", " + volume, MOUNTS_DATA);
    awaitEvent("forced", "NodeAffinity check failed");
    assertThat(get("pod", "forced").at("/status/phase").asText()).isEqualTo("Pending");

    String path = get("pv", boundVolume()).at("/spec/local/path").asText();
    String folder = "volumes: [{name: data, hostPath: {type: Directory, path: " + path + "}}]";
    pod("same-disk", on(second) + ", " + folder, MOUNTS_DATA);
    pod("other-disk", on(FIRST) + ", " + folder, MOUNTS_DATA);
    awaitRunning("same-disk");
    awaitRunning("other-disk");
    assertThat(exec("same-disk", "ls /data")).isEqualTo("file");
    assertThat(exec("other-disk", "ls /data")).isEmpty();
  }

  @Test
  void onlyAPodThatAsksForAGpuGetsTheTaintedNode() throws Exception {
    pod("asks", "", ASKS_FOR_GPU);
    assertThat(awaitRunning("asks")).isEqualTo(gpuNode);
    assertThat(get("pod", "asks").at("/spec/tolerations").findValuesAsText("key")).contains(GPU);

    pod("asks-too", "", ASKS_FOR_GPU);
    awaitEvent("asks-too", "Insufficient " + GPU);

    pod("plain", "", "");
    assertThat(awaitRunning("plain")).isNotEqualTo(gpuNode);
    assertThat(get("pod", "plain").at("/spec/tolerations").findValuesAsText("key"))
        .doesNotContain(GPU);

    pod("insists", on(gpuNode), "");
    awaitEvent("insists", "untolerated taint");
  }

  @Test
  void aNodeIsAddedCutOffReconnectedAndDeleted() throws Exception {
    String node = addNode();
    String volume;
    try {
      pod("witness", on(second), "");
      pod("victim", on(node) + ", " + claim(), MOUNTS_DATA);
      awaitRunning("witness");
      assertThat(awaitRunning("victim")).isEqualTo(node);
      volume = boundVolume();
      String victim = address("victim") + ":8080";
      assertThat(fetch("witness", victim)).isEqualTo("victim");

      Rig.control("cut", node);
      assertThatThrownBy(() -> fetch("witness", victim)).hasMessageContaining("wget:");
      kubectl("wait", "node", node, "--for=condition=Ready=Unknown", "--timeout=2m");
      Waits.until(() -> assertThat(taints(node)).contains("node.kubernetes.io/unreachable"));

      Rig.control("reconnect", node);
      assertThat(taints(node)).isEmpty();
      assertThat(fetch("witness", victim)).isEqualTo("victim");
      assertThat(get("pod", "victim").at("/status/containerStatuses/0/restartCount").asText())
          .isEqualTo("0");
      assertThat(servers()).contains(server("victim"));
    } finally {
      Rig.control("delete", node);
    }
    assertThat(nodes("kubernetes.io/hostname")).contains(second).doesNotContain(node);
    assertThat(servers()).contains(server("witness")).doesNotContain(server("victim"));
    assertThat(get("pv", volume).at("/metadata/deletionTimestamp").asText()).isNotEmpty();

    String next = addNode();
    try {
      assertThat(next).isNotEqualTo(node);
      pod("heir", on(next), "");
      assertThat(awaitRunning("heir")).isEqualTo(next);
      assertThat(fetch("witness", address("heir") + ":8080")).isEqualTo("heir");
      Rig.control("sigkill-pod", namespace, "heir");
      kubectl("wait", "pod", "heir", "--for=jsonpath={.status.phase}=Failed", "--timeout=2m");
    } finally {
      Rig.control("delete", next);
    }
  }

  @Test
  void theFirstNodeAndUnknownOnesAreRefused() throws Exception {
    for (String action : List.of("cut", "reconnect", "delete")) {
      assertThatThrownBy(() -> Rig.control(action, FIRST)).hasMessageContaining("control plane");
      assertThatThrownBy(() -> Rig.control(action, "etcd")).hasMessageContaining("no node called");
    }
  }

  /** Starts a pod that serves its own name, with more fields for its spec and its container. */
  private void pod(String name, String spec, String container) throws Exception {
    Rig.apply(
        """
        apiVersion: v1
        kind: Pod
        metadata: {name: %1$s, namespace: %2$s, labels: {pod: %1$s}}
        spec: {
          restartPolicy: Never,
          containers: [{
            name: main,
            image: "%3$s/busybox:1",
            command: [sh, -c, "echo %1$s > /tmp/index.html; echo serving as %1$s; exec %4$s"],
            readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 1, timeoutSeconds: 5},
            %5$s}],
          %6$s}
        """
            .formatted(name, namespace, Rig.REGISTRY, server(name), container, spec));
  }

  /** Returns the command line of a pod's process, which no other pod shares. */
  private String server(String pod) {
    return "httpd -f -p 8080 -h /tmp -r " + namespace + "/" + pod;
  }

  /** Returns the command lines of the rig's processes, which include those of every node. */
  private static String servers() throws Exception {
    return Command.of("busybox", "ps", "-o", "args").succeed().out();
  }

  private static String on(String node) {
    return "nodeSelector: {kubernetes.io/hostname: " + node + "}";
  }

  /** Creates the claim {@code data}, and returns the field that gives it to a pod. */
  private String claim() throws Exception {
    Rig.apply(
        """
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: data, namespace: %s}
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
        """
            .formatted(namespace));
    return "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]";
  }

  private String boundVolume() throws Exception {
    return get("pvc", "data").at("/spec/volumeName").asText();
  }

  /** Returns the pod's node. */
  private String awaitRunning(String pod) throws Exception {
    kubectl("wait", "pod", pod, "--for=condition=Ready", "--timeout=2m");
    return get("pod", pod).at("/spec/nodeName").asText();
  }

  private void awaitEvent(String pod, String text) {
    String selector = "--field-selector=involvedObject.name=" + pod;
    Waits.until(() -> assertThat(kubectl("get", "events", selector)).contains(text));
  }

  private String address(String pod) throws Exception {
    return get("pod", pod).at("/status/podIP").asText();
  }

  private String podNetwork(String node) throws Exception {
    String range = get("node", node).at("/spec/podCIDR").asText();
    assertThat(range).endsWith(".0/24");
    return range.replace("0/24", "");
  }

  private List<String> taints(String node) throws Exception {
    return get("node", node).at("/spec/taints").findValuesAsText("key");
  }

  private String fetch(String pod, String url) throws Exception {
    return exec(pod, "timeout 5 wget -qO- http://" + url + " || ! echo wget: no answer >&2");
  }

  private String exec(String pod, String script) throws Exception {
    return kubectl("exec", pod, "--", "sh", "-c", script).strip();
  }

  private static String addNode() throws Exception {
    return Command.of("rig-control", "add", "node").succeed().out().strip();
  }

  private static List<String> nodes(String selector) throws Exception {
    return Rig.kubectl("get", "nodes", "-oname", "-l", selector)
        .lines()
        .map(line -> line.substring("node/".length()))
        .toList();
  }

  private JsonNode get(String kind, String name) throws Exception {
    return new ObjectMapper().readTree(kubectl("get", "-ojson", kind, name));
  }

  private String kubectl(Object... arguments) throws Exception {
    return Command.of("kubectl", "-n", namespace, List.of(arguments)).succeed().out();
  }
}
