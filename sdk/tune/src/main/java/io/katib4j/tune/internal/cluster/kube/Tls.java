package io.katib4j.tune.internal.cluster.kube;

import com.google.common.primitives.Bytes;
import io.fabric8.kubernetes.client.internal.SSLUtils;
import io.katib4j.tune.internal.cluster.kube.Credentials.Proof;
import io.katib4j.tune.internal.cluster.kube.Kubeconfig.Entry;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/** Turns a kubeconfig's PEM into what the JDK takes. */
final class Tls {
  private static final Pattern CERTIFICATE = Pattern.compile("-----BEGIN CERTIFICATE-----([^-]+)");
  private static final Pattern KEY =
      Pattern.compile("-----BEGIN (RSA |EC |)PRIVATE KEY-----([^-]+)-----END");

  private Tls() {}

  /** Trusts only the authorities in {@code field}. Null, where it has none, means the JDK's. */
  static TrustManager @Nullable [] trust(Entry entry, String field) {
    String pem = entry.pem(field);
    try {
      if (entry.fields().path("insecure-skip-tls-verify").asBoolean()) {
        if (!pem.isEmpty()) {
          throw entry.refused("has both insecure-skip-tls-verify and a " + field + ". Remove one.");
        }
        return SSLUtils.trustManagers(null, null, true, null, null);
      }
      if (pem.isEmpty()) {
        return null;
      }
      KeyStore store = emptyStore();
      for (Certificate each : certificates(pem)) {
        store.setCertificateEntry("authority" + store.size(), each);
      }
      TrustManagerFactory factory =
          TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      factory.init(store);
      return factory.getTrustManagers();
    } catch (GeneralSecurityException | IOException | IllegalArgumentException e) {
      throw entry.refused(
          "has a " + field + " that cannot be used: " + e.getMessage() + ". Get it again.");
    }
  }

  static KeyManager @Nullable [] keys(Entry user, Proof proof) {
    if (proof.certificate().isEmpty()) {
      return null;
    }
    try {
      List<Certificate> chain = certificates(proof.certificate());
      KeyStore store = emptyStore();
      store.setKeyEntry(
          "user",
          key(proof.key(), chain.get(0).getPublicKey()),
          new char[0],
          chain.toArray(Certificate[]::new));
      KeyManagerFactory factory =
          KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
      factory.init(store, new char[0]);
      return factory.getKeyManagers();
    } catch (GeneralSecurityException | IOException | IllegalArgumentException e) {
      throw user.refused(
          "has a client-certificate or client-key that cannot be used: "
              + e.getMessage()
              + ". Get them again.");
    }
  }

  static SSLContext context(TrustManager @Nullable [] trust, KeyManager @Nullable [] keys) {
    return SSLUtils.sslContext(keys, trust);
  }

  private static KeyStore emptyStore() throws GeneralSecurityException, IOException {
    KeyStore store = KeyStore.getInstance("JKS");
    store.load(null, null);
    return store;
  }

  private static List<Certificate> certificates(String pem) throws CertificateException {
    List<Certificate> found = new ArrayList<>();
    for (Matcher block = CERTIFICATE.matcher(pem); block.find(); ) {
      found.add(
          CertificateFactory.getInstance("X.509")
              .generateCertificate(
                  new ByteArrayInputStream(Base64.getMimeDecoder().decode(block.group(1)))));
    }
    if (found.isEmpty()) {
      throw new CertificateException("there is no PEM certificate");
    }
    return found;
  }

  private static PrivateKey key(String pem, PublicKey pair) throws GeneralSecurityException {
    Matcher block = KEY.matcher(pem);
    if (!block.find()) {
      throw new GeneralSecurityException("there is no PEM key without a passphrase");
    }
    byte[] der = Base64.getMimeDecoder().decode(block.group(2));
    if (!block.group(1).isEmpty()) {
      // The JDK reads only PKCS #8: a version, the algorithm as in the public key, and these bytes.
      byte[] info = pair.getEncoded();
      int start = info[1] >= 0 ? 2 : 2 + (info[1] & 0x7f);
      byte[] algorithm = Arrays.copyOfRange(info, start, start + 2 + info[start + 1]);
      der = element(0x30, Bytes.concat(new byte[] {2, 1, 0}, algorithm, element(4, der)));
    }
    return KeyFactory.getInstance(pair.getAlgorithm())
        .generatePrivate(new PKCS8EncodedKeySpec(der));
  }

  private static byte[] element(int tag, byte[] content) {
    int size = content.length;
    List<Integer> head =
        size < 128
            ? List.of(tag, size)
            : size < 256 ? List.of(tag, 0x81, size) : List.of(tag, 0x82, size >> 8, size);
    return Bytes.concat(Bytes.toArray(head), content);
  }
}
