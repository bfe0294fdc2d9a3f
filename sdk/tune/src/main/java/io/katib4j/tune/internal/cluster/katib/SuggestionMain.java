package io.katib4j.tune.internal.cluster.katib;

import static java.util.Objects.requireNonNullElse;

import io.katib4j.proto.SuggestionReply;
import io.katib4j.proto.SuggestionServer;
import io.katib4j.tune.internal.Clock;
import io.katib4j.tune.internal.Json;
import java.io.File;
import java.io.IOException;

/**
 * The main class of our suggestion service's pod. Its argument is the file of its configuration.
 */
public final class SuggestionMain {
  private SuggestionMain() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    ServiceConfig config = Json.MAPPER.readValue(new File(args[0]), ServiceConfig.class);
    Suggester suggester = new Suggester(config, Clock.SYSTEM);
    System.out.println("Suggesting trials for " + config.name() + ".");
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
}
