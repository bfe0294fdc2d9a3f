package io.katib4j.tune.internal.cluster.kube;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.katib4j.KatibException;
import io.katib4j.internal.Clock;
import io.katib4j.tune.internal.cluster.kube.Kubeconfig.Entry;
import io.katib4j.tune.internal.cluster.kube.Logins.Target;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/** What proves who the user is, fetched again when it expires or is rejected. */
final class Credentials {
  /** How long a failure or a renewal stands, so that waiting threads do not each run a plugin. */
  static final Duration PAUSE = Duration.ofSeconds(5);

  private static final Duration REREAD = Duration.ofMinutes(1);

  /** An Authorization header and a PEM certificate with its key. Any may be "". */
  record Proof(String authorization, String certificate, String key, Instant expiry) {
    static final Proof NONE = new Proof("", "", "", Instant.MAX);

    boolean sameAs(Proof other) {
      return authorization.equals(other.authorization) && certificate.equals(other.certificate);
    }

    @Override
    public String toString() {
      return "a proof until " + expiry;
    }
  }

  private final Logins logins;
  private final Target target;
  private final Route route;
  private final Clock clock;
  private Proof proof;
  private @Nullable KatibException failure;
  private @Nullable Long paused;

  Credentials(Logins logins, Target target, Route route, Clock clock) {
    this.logins = logins;
    this.target = target;
    this.route = route;
    this.clock = clock;
    this.proof = fetch(target.user());
  }

  synchronized Proof get() {
    if (failure != null && isPaused()) {
      throw failure;
    }
    if (failure != null || !now().isBefore(proof.expiry())) {
      refetch();
    }
    return proof;
  }

  /** Takes note of a 401, and returns whether there is now something else to try. */
  synchronized boolean renew(Proof rejected) {
    if (proof.sameAs(rejected) && !isPaused()) {
      refetch();
      paused = clock.nanos();
    }
    if (failure != null) {
      throw failure;
    }
    return !proof.sameAs(rejected);
  }

  private void refetch() {
    try {
      proof = fetch(logins.userNow(target));
      failure = null;
    } catch (KatibException e) {
      if (!Thread.currentThread().isInterrupted()) {
        failure = e;
        paused = clock.nanos();
      }
      throw e;
    }
  }

  private boolean isPaused() {
    return paused != null && !clock.passed(paused, PAUSE);
  }

  private Instant now() {
    return Instant.ofEpochMilli(clock.millis());
  }

  /** Follows kubectl, which sends nothing in the clear, and prefers what is written to a plugin. */
  private Proof fetch(Entry user) {
    if (!route.isTls()) {
      return Proof.NONE;
    }
    String certificate = user.pem("client-certificate");
    String key = certificate.isEmpty() ? "" : user.pem("client-key");
    if (user.has("tokenFile")
        && (!user.has("token") || Files.isReadable(user.path(user.text("tokenFile"))))) {
      return new Proof(bearer(user, user.read("tokenFile")), certificate, key, now().plus(REREAD));
    }
    if (user.has("token")) {
      return new Proof(bearer(user, user.text("token")), certificate, key, Instant.MAX);
    }
    if (user.has("username")) {
      return new Proof(
          basic(user.text("username") + ":" + user.text("password")),
          certificate,
          key,
          Instant.MAX);
    }
    if (user.fields().hasNonNull("auth-provider")) {
      String token = new Oidc(user, logins.env()).token(now());
      return new Proof(bearer(user, token), certificate, key, Oidc.expiry(token));
    }
    if (certificate.isEmpty() && user.fields().hasNonNull("exec")) {
      return new Plugin(user, target.cluster(), logins.env(), clock).run();
    }
    return new Proof("", certificate, key, Instant.MAX);
  }

  static String bearer(Entry user, String token) {
    if (!token.strip().matches("[ -~]+")) {
      throw user.refused(
          "has a token that is empty, or holds a line break or a character outside ASCII. Get a new"
              + " one.");
    }
    return "Bearer " + token.strip();
  }

  static String basic(String pair) {
    return "Basic " + Base64.getEncoder().encodeToString(pair.getBytes(UTF_8));
  }
}
