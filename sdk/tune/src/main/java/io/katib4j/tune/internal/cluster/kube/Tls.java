package io.katib4j.tune.internal.cluster.kube;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.fabric8.kubernetes.client.internal.SSLUtils;
import io.katib4j.tune.internal.cluster.kube.Credentials.Proof;
import io.katib4j.tune.internal.cluster.kube.Logins.Target;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.util.List;
import java.util.regex.Pattern;
import javax.net.ssl.KeyManager;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/** Mends fabric8's TLS, where it would trust other servers or show other keys than kubectl. */
final class Tls {
  /** fabric8 adds the keys of {@code javax.net.ssl.keyStore}, unless it fails to open that. */
  private static final String PASSPHRASE = "katib4j";

  private Tls() {}

  static String authority(Target target) {
    return target.read(
        "certificate-authority", target.config().getCaCertData(), target.config().getCaCertFile());
  }

  /** Trusts only the cluster's authorities, if it names any. fabric8 would add the JDK's. */
  static TrustManager[] trust(Target target) {
    String pem = authority(target);
    try {
      if (pem.isEmpty()) {
        return SSLUtils.trustManagers(target.config());
      }
      if (target.config().isTrustCerts()) {
        throw target.refused(
            "has both insecure-skip-tls-verify and a certificate-authority. Remove one.");
      }
      KeyStore store = KeyStore.getInstance("JKS");
      store.load(null, null);
      for (Certificate each : certificates(pem)) {
        store.setCertificateEntry("authority" + store.size(), each);
      }
      TrustManagerFactory factory =
          TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      factory.init(store);
      return factory.getTrustManagers();
    } catch (GeneralSecurityException | IOException e) {
      throw target.refused(
          "has a certificate-authority that cannot be used: " + e.getMessage() + ". Get it again.");
    }
  }

  static KeyManager @Nullable [] keys(Target target, Proof proof) {
    if (proof.certificate().isEmpty()) {
      return null;
    }
    try {
      String algorithm = certificates(proof.certificate()).get(0).getPublicKey().getAlgorithm();
      String chain = only("CERTIFICATE", proof.certificate());
      String key = only("(?:RSA |EC )?PRIVATE KEY", proof.key());
      return SSLUtils.keyManagers(chain, null, key, null, algorithm, PASSPHRASE, null, PASSPHRASE);
    } catch (GeneralSecurityException | IOException | RuntimeException e) {
      throw target.refused(
          "has a client-certificate or client-key that cannot be used: %s. Get a new pair, with an RSA or EC key and no passphrase."
              .formatted(e.getMessage()));
    }
  }

  private static List<Certificate> certificates(String pem) throws GeneralSecurityException {
    byte[] blocks = only("CERTIFICATE", pem).getBytes(UTF_8);
    return List.copyOf(
        CertificateFactory.getInstance("X.509")
            .generateCertificates(new ByteArrayInputStream(blocks)));
  }

  /** Returns the blocks of one type. fabric8 takes a file's first, whatever it is. */
  private static String only(String type, String pem) throws GeneralSecurityException {
    String blocks =
        Pattern.compile("-----BEGIN " + type + "-----[^-]+-----END " + type + "-----")
            .matcher(pem)
            .results()
            .map(block -> block.group() + "\n")
            .collect(joining());
    if (blocks.isEmpty()) {
      throw new GeneralSecurityException(
          "there is no PEM " + (type.endsWith("KEY") ? "key" : "certificate"));
    }
    return blocks;
  }
}
