package io.katib4j.tune.internal.cluster.kube;

import static com.google.common.base.Strings.isNullOrEmpty;
import static com.google.common.base.Strings.nullToEmpty;
import static io.fabric8.kubernetes.client.utils.HttpClientUtils.basicCredentials;

import io.fabric8.kubernetes.api.model.AuthInfo;
import io.fabric8.kubernetes.client.Config;
import io.katib4j.KatibException;
import io.katib4j.internal.Clock;
import io.katib4j.tune.internal.cluster.kube.Logins.Target;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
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
  private final Clock clock;
  private Proof proof;
  private @Nullable KatibException failure;
  private @Nullable Long paused;

  Credentials(Logins logins, Target target, Clock clock) {
    this.logins = logins;
    this.target = target;
    this.clock = clock;
    this.proof = fetch(target);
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
      proof = fetch(logins.findAgain(target));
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
  private Proof fetch(Target from) {
    if (!from.route().isTls()) {
      return Proof.NONE;
    }
    Config config = from.config();
    AuthInfo user = from.user();
    String certificate =
        from.read("client-certificate", config.getClientCertData(), config.getClientCertFile());
    String key =
        certificate.isEmpty()
            ? ""
            : from.read("client-key", config.getClientKeyData(), config.getClientKeyFile());
    String file = nullToEmpty(user.getTokenFile());
    String authorization = "";
    if (!file.isEmpty()
        && (isNullOrEmpty(user.getToken()) || Files.isReadable(from.resolve(file)))) {
      authorization = bearer(from, from.read("tokenFile", null, file));
    } else if (!isNullOrEmpty(user.getToken())) {
      authorization = bearer(from, user.getToken());
    } else if (!isNullOrEmpty(user.getUsername())) {
      authorization = basicCredentials(user.getUsername(), nullToEmpty(user.getPassword()));
    } else if (user.getAuthProvider() != null) {
      authorization = bearer(from, Oidc.token(from, logins.env));
    } else if (certificate.isEmpty() && user.getExec() != null) {
      return new Plugin(from, clock).run();
    }
    boolean inFiles = !file.isEmpty() || !certificate.isEmpty();
    return new Proof(authorization, certificate, key, inFiles ? now().plus(REREAD) : Instant.MAX);
  }

  static String bearer(Target from, String token) {
    if (!token.strip().matches("[ -~]+")) {
      throw from.refused(
          "has a token that is empty, or has a line break or characters outside ASCII. Get"
              + " another.");
    }
    return "Bearer " + token.strip();
  }
}
