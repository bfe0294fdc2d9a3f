package io.katib4j.tune.internal.cluster.katib;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.katib4j.internal.Clock;
import io.katib4j.internal.Threads;
import io.katib4j.internal.channel.HostServer;
import io.katib4j.proto.SuggestionReply;
import io.katib4j.proto.SuggestionRequest;
import io.katib4j.proto.SuggestionServer;
import io.katib4j.tune.internal.Disk;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.engine.EarlyStopper;
import io.katib4j.tune.internal.host.PodFileService;
import io.katib4j.tune.internal.host.PodHost;
import io.katib4j.tune.internal.host.PodShutdown;
import io.katib4j.tune.internal.local.DiskArchive;
import io.katib4j.tune.internal.porter.TlsConnections;
import io.katib4j.tune.internal.spec.Study;
import io.katib4j.tune.internal.stored.StoredSpec;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.security.Security;
import java.util.concurrent.locks.LockSupport;

/**
 * The main class of an experiment's pod: the trials' host, and our suggestion service if Katib asks
 * it. Its arguments are the file of its configuration, the folder that it keeps, the bundle's
 * folder, the name of the Service that Katib dials, and the most trials that there may be.
 */
public final class SuggestionMain {
  static final int CHANNEL_PORT = 6790;

  /** The file in the pod that has the running trials' latest values, for clients. */
  static final String LATEST = "/tmp/latest.json";

  /** The folder that it keeps if it has no claim. */
  static final String NO_CLAIM = "/tmp/points";

  private SuggestionMain() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    Security.setProperty("networkaddress.cache.ttl", "0");
    Security.setProperty("networkaddress.cache.negative.ttl", "0");
    ServiceConfig config = Json.MAPPER.readValue(new File(args[0]), ServiceConfig.class);
    Study study = StoredSpec.fromJson(config.spec());
    Path store = Path.of(args[1]);
    DiskArchive.onClaim(store, study);
    PodHost host =
        new PodHost(
            study, new EarlyStopper(study), store, config::numberOf, !args[1].equals(NO_CLAIM));
    Suggester suggester = new Suggester(config, host, Clock.SYSTEM);
    PodShutdown closing = new PodShutdown(Clock.SYSTEM, Integer.parseInt(args[4]));
    PodFileService fileService = new PodFileService(host, Path.of(args[2]), closing::heard);
    TlsConnections line = new TlsConnections(Path.of(TlsConnections.FOLDER));
    HostServer server =
        new HostServer(
            new InetSocketAddress(CHANNEL_PORT),
            socket -> line.serve(socket, config.key(), host, fileService));
    Threads.daemon("katib4j-latest", () -> show(host));
    Threads.daemon("katib4j-closing", () -> endWhenDone(host, closing, args[3]));
    System.out.println("Serving " + config.name() + " on port " + server.port() + ".");
    SuggestionServer.serve(
        request ->
            config.key().equals(request.settings().get(Suggester.KEY))
                ? answer(suggester, request, closing)
                : SuggestionReply.refuse("The request is not of this experiment."));
  }

  private static SuggestionReply answer(
      Suggester suggester, SuggestionRequest request, PodShutdown closing) {
    SuggestionReply reply;
    try {
      reply = suggester.answer(request);
    } catch (RuntimeException e) {
      e.printStackTrace(System.err);
      reply = SuggestionReply.refuse("Katib4j cannot suggest a trial: " + e);
    }
    String refusal = reply.refusal();
    closing.answered(
        request.given() + (refusal == null ? request.wanted() : 0),
        refusal != null
            && refusal.startsWith(Suggester.OVER)
            && request.trials().stream().filter(SuggestionRequest.PastTrial::hasEnded).count()
                >= request.given());
    System.out.println(requireNonNullElse(refusal, "Suggested " + reply.trials() + "."));
    return reply;
  }

  /**
   * Katib deletes the Service when it ends the experiment. A DNS that is down has no other name
   * either.
   */
  private static void endWhenDone(PodHost host, PodShutdown closing, String service) {
    while (true) {
      if (closing.isDue(!resolves(service) && resolves("kubernetes.default"), host.settled())) {
        System.out.println("The experiment has ended, and no trial is left to serve.");
        System.exit(0);
      }

      LockSupport.parkNanos(MILLISECONDS.toNanos(2_000));
    }
  }

  private static boolean resolves(String name) {
    try {
      return InetAddress.getAllByName(name).length > 0;
    } catch (UnknownHostException e) {
      return false;
    }
  }

  private static void show(PodHost host) {
    for (Object shown = null; true; LockSupport.parkNanos(MILLISECONDS.toNanos(500))) {
      Object latest = host.latest();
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
