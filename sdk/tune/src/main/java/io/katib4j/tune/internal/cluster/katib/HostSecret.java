package io.katib4j.tune.internal.cluster.katib;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.katib4j.KatibException;
import io.katib4j.tune.internal.bundle.Jars;
import io.katib4j.tune.internal.cluster.delivery.PorterPod;
import io.katib4j.tune.internal.porter.Porter;
import io.katib4j.tune.internal.porter.TlsConnections;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.SecureRandom;
import java.security.Signature;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Map;
import java.util.TreeMap;
import javax.security.auth.x500.X500Principal;

/**
 * The Secret by which trials find their host and know it, and it knows them. It carries their
 * porter too.
 */
public final class HostSecret {
  public static final String PORTER = PorterPod.PORTER_JAR;

  private static final int SEQUENCE = 0x30;

  /** In DER, the algorithm ECDSA with SHA-256. */
  private static final byte[] ALGORITHM = HexFormat.of().parseHex("300a06082a8648ce3d040302");

  private HostSecret() {}

  /** Returns the files of a new one. */
  public static Map<String, byte[]> files(String address) {
    try {
      KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
      generator.initialize(256);
      KeyPair pair = generator.generateKeyPair();
      byte[] token = new byte[32];
      new SecureRandom().nextBytes(token);
      return new TreeMap<>(
          Map.of(
              TlsConnections.ADDRESS,
              address.getBytes(UTF_8),
              TlsConnections.TOKEN,
              token,
              TlsConnections.KEY,
              pair.getPrivate().getEncoded(),
              TlsConnections.CERTIFICATE,
              certificate(pair),
              PORTER,
              Jars.of(Porter.classes())));
    } catch (GeneralSecurityException | IOException e) {
      throw new KatibException(
          "Cannot make the experiment's Secret: "
              + e
              + ". Check that this JVM has its usual security providers.",
          e);
    }
  }

  /**
   * The JDK reads certificates and cannot write one. This is the least that TLS takes: self-signed,
   * for good.
   */
  private static byte[] certificate(KeyPair pair) throws GeneralSecurityException {
    byte[] name = new X500Principal("CN=katib4j").getEncoded();
    byte[] validity =
        der(
            SEQUENCE,
            der(0x17, "000101000000Z".getBytes(UTF_8)),
            der(0x18, "99991231235959Z".getBytes(UTF_8)));
    byte[] body =
        der(
            SEQUENCE,
            der(0x02, new byte[] {1}),
            ALGORITHM,
            name,
            validity,
            name,
            pair.getPublic().getEncoded());
    Signature signer = Signature.getInstance("SHA256withECDSA");
    signer.initSign(pair.getPrivate());
    signer.update(body);
    return der(SEQUENCE, body, ALGORITHM, der(0x03, new byte[1], signer.sign()));
  }

  private static byte[] der(int tag, byte[]... parts) {
    int length = Arrays.stream(parts).mapToInt(part -> part.length).sum();
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    out.write(tag);
    if (length > 0xff) {
      out.write(0x82);
      out.write(length >> 8);
    } else if (length > 0x7f) {
      out.write(0x81);
    }
    out.write(length);
    Arrays.stream(parts).forEach(out::writeBytes);
    return out.toByteArray();
  }
}
