package io.katib4j.tune.internal.cluster.katib;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.katib4j.internal.Clock;
import io.katib4j.internal.Threads;
import io.katib4j.internal.trial.TrialPlan;
import io.katib4j.proto.SuggestionReply;
import io.katib4j.proto.SuggestionServer;
import io.katib4j.tune.internal.Disk;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.host.HostServer;
import io.katib4j.tune.internal.host.PodHost;
import io.katib4j.tune.internal.spec.Study;
import java.io.File;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/**
 * The main class of an experiment's pod: the trials' host, and our suggestion service if Katib asks
 * it. Its arguments are the file of its configuration, and the folder that it keeps.
 */
public final class SuggestionMain {
  static final int CHANNEL_PORT = 6790;

  /** The file in the pod that has the running trials' latest values, for clients. */
  static final String LATEST = "/tmp/latest.json";

  /** The pod's own address, if it has no Service to be found by. */
  static final String ADDRESS_VARIABLE = "KATIB4J_POD_IP";

  private SuggestionMain() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    ServiceConfig config = Json.MAPPER.readValue(new File(args[0]), ServiceConfig.class);
    Suggester suggester = new Suggester(config, Clock.SYSTEM);
    host(config, suggester, Path.of(args[1]));
    System.out.println("Serving " + config.name() + ".");
    SuggestionServer.serve(
        request -> {
          SuggestionReply reply;
          try {
            reply = suggester.answer(request);
          } catch (RuntimeException e) {
            e.printStackTrace(System.err);
            reply = SuggestionReply.refuse("Katib4j cannot suggest a trial: " + e);
          }
          System.out.println(
              requireNonNullElse(reply.refusal(), "Suggested " + reply.trials() + "."));
          return reply;
        });
  }

  private static void host(ServiceConfig config, Suggester suggester, Path folder)
      throws IOException {
    Study study = suggester.study();
    PodHost host = new PodHost(study.limits(), suggester.referee(), folder);
    HostServer server = new HostServer(new InetSocketAddress(CHANNEL_PORT), config.key(), host);
    String ip = System.getenv(ADDRESS_VARIABLE);
    if (ip != null) {
      String address = (ip.contains(":") ? "[" + ip + "]" : ip) + ":" + server.port();
      Disk.writeAtomically(
          folder.resolve(TrialPlan.HOST_FILE), out -> out.write(address.getBytes(UTF_8)));
    }
    Threads.daemon("katib4j-latest", () -> show(host, study.goal().tracked()));
  }

  private static void show(PodHost host, List<String> metrics) {
    for (Object shown = null; true; LockSupport.parkNanos(MILLISECONDS.toNanos(500))) {
      Object latest = host.latest(metrics);
      try {
        if (!latest.equals(shown)) {
          Disk.writeAtomically(
              Path.of(LATEST), out -> out.write(Json.MAPPER.writeValueAsBytes(latest)));
          shown = latest;
        }
      } catch (IOException e) {
        // It is only for show, and is tried again.
      }
    }
  }
}
