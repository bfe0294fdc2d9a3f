package io.katib4j.internal.trainer;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.katib4j.internal.Names;
import io.katib4j.internal.Settings;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/** Trainer's status server. Kubernetes replaces its files in place, so each request reads them. */
final class StatusServer implements Endpoint {
  static final String CA = "KUBEFLOW_TRAINER_SERVER_CA_CERT";
  static final String TOKEN = "KUBEFLOW_TRAINER_SERVER_TOKEN";
  private static final int TIMEOUT_SECONDS = 5;

  private static final String REACH =
      ". Check that Trainer's controller runs, and that no NetworkPolicy keeps this pod from it.";

  private final String url;
  private final @Nullable String caFile;
  private final @Nullable String tokenFile;
  private @Nullable HttpClient client;
  private byte[] trusted = {};

  StatusServer(String url, @Nullable String caFile, @Nullable String tokenFile) {
    this.url = url;
    this.caFile = caFile;
    this.tokenFile = tokenFile;
  }

  @Override
  public void post(String json) throws Failure {
    HttpRequest request = request(json);
    HttpResponse<String> response =
        await(client().sendAsync(request, HttpResponse.BodyHandlers.ofString()));
    int code = response.statusCode();
    if (code / 100 == 2) {
      return;
    }
    String answer = "it answers " + code + " " + Names.quote(message(response.body()), 400) + ". ";
    if (code == 401 || code == 403) {
      throw new Failure(answer + "Check that " + tokenFile + " is this TrainJob's token.", true);
    }
    if (code == 404) {
      throw new Failure(answer + "Check that the TrainJob still exists.", false);
    }
    throw new Failure(
        answer + "See the log of Trainer's controller.", code >= 500 || code == 408 || code == 429);
  }

  private HttpRequest request(String json) throws Failure {
    HttpRequest.Builder request = to(url);
    String token = new String(read(TOKEN, tokenFile), US_ASCII).strip();
    // The client's own check would put the token in its message.
    if (!token.matches("\\p{Graph}+")) {
      throw new Failure(tokenFile + " holds no token. Check " + TOKEN + ".", true);
    }
    return request
        .timeout(Duration.ofSeconds(TIMEOUT_SECONDS))
        .header("Authorization", "Bearer " + token)
        .header("Content-Type", "application/json")
        .POST(HttpRequest.BodyPublishers.ofString(json))
        .build();
  }

  private static HttpRequest.Builder to(String url) throws Failure {
    String problem = "that is no https address. Correct " + Settings.TRAINER_URL + ".";
    if (!url.regionMatches(true, 0, "https:", 0, 6)) {
      throw new Failure(problem, false);
    }
    try {
      return HttpRequest.newBuilder(URI.create(url));
    } catch (IllegalArgumentException e) {
      throw new Failure(problem, false);
    }
  }

  private HttpClient client() throws Failure {
    byte[] pem = read(CA, caFile);
    if (client == null || !Arrays.equals(pem, trusted)) {
      client =
          HttpClient.newBuilder()
              .version(HttpClient.Version.HTTP_1_1)
              .proxy(HttpClient.Builder.NO_PROXY)
              .sslContext(trusting(pem))
              .build();
      trusted = pem;
    }
    return client;
  }

  private SSLContext trusting(byte[] pem) throws Failure {
    String problem = caFile + " holds no certificate. Check " + CA + ".";
    try {
      KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
      store.load(null, null);
      for (Certificate each :
          CertificateFactory.getInstance("X.509")
              .generateCertificates(new ByteArrayInputStream(pem))) {
        store.setCertificateEntry("ca" + store.size(), each);
      }
      if (store.size() == 0) {
        throw new Failure(problem, true);
      }
      TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
      trust.init(store);
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(null, trust.getTrustManagers(), null);
      return context;
    } catch (GeneralSecurityException | IOException e) {
      throw new Failure(problem + " Java says: " + e.getMessage(), true);
    }
  }

  /** A request's own timeout does not cover the body of the answer. */
  private HttpResponse<String> await(Future<HttpResponse<String>> response) throws Failure {
    try {
      return response.get(TIMEOUT_SECONDS, SECONDS);
    } catch (ExecutionException e) {
      throw new Failure(
          e.getCause()
              + (e.getCause() instanceof SSLException
                  ? ". Check that " + caFile + " is the authority of Trainer's certificate."
                  : REACH),
          true);
    } catch (TimeoutException | InterruptedException e) {
      response.cancel(true);
      throw new Failure("it has not answered in " + TIMEOUT_SECONDS + " s" + REACH, true);
    }
  }

  private static byte[] read(String variable, @Nullable String file) throws Failure {
    if (file == null) {
      throw new Failure(variable + " is not set. Set it to the file that Trainer mounts.", false);
    }
    try {
      return Files.readAllBytes(Path.of(file));
    } catch (IOException | InvalidPathException e) {
      // The setting may hold the token itself, and so may the exception's message.
      throw new Failure(
          "the file of "
              + variable
              + " cannot be read ("
              + e.getClass().getSimpleName()
              + "). Check that it is a path, and that Trainer's volume is mounted.",
          true);
    }
  }

  /** Returns the message of a Kubernetes Status, or any other body as it is. */
  private static String message(String body) {
    return body.replaceFirst("(?s)^.*?\"message\":\"(.*?)\",\"reason\".*", "$1").strip();
  }
}
