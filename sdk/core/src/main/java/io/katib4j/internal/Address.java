package io.katib4j.internal;

import java.net.URI;
import java.net.URISyntaxException;
import java.util.Locale;

/** A DB manager's host and port. Parsed without regular expressions, which are slow to load. */
public final class Address {
  public static final String LOOPBACK = "127.0.0.1";

  private static final int DEFAULT_PORT = 6789;

  private final String host;
  private final int port;

  private Address(String host, int port) {
    this.host = host;
    this.port = port;
  }

  /** Returns the address in the settings, or the one of a stock Katib install. */
  public static Address configured() {
    String text = Settings.get(Settings.DB_MANAGER_ADDRESS);
    return text == null ? new Address("katib-db-manager.kubeflow", DEFAULT_PORT) : parse(text);
  }

  /** Parses {@code host}, {@code host:port}, {@code [v6]:port} or a bare IPv6 address. */
  public static Address parse(String address) {
    String text = Checks.notNull("The DB manager address", address).strip();
    if (text.contains("/")) {
      throw malformed(address, "it has a scheme or a path");
    }
    int colon = text.lastIndexOf(':');
    boolean bracketed = text.startsWith("[");
    boolean hasPort =
        bracketed
            ? colon > 0 && text.charAt(colon - 1) == ']'
            : colon >= 0 && colon == text.indexOf(':');
    String host = hasPort ? text.substring(0, colon) : text;
    if (bracketed && host.endsWith("]")) {
      host = host.substring(1, host.length() - 1);
    }
    if ((bracketed || host.contains(":")) ? !isIpv6(host) : !isHostName(host)) {
      throw malformed(address, "the host is not a name or an IP address");
    }
    int port = hasPort ? port(text.substring(colon + 1)) : DEFAULT_PORT;
    if (port < 1 || port > 65_535) {
      throw malformed(address, "the port is not a number from 1 to 65535");
    }
    return new Address(host, port);
  }

  public String host() {
    return host;
  }

  public int port() {
    return port;
  }

  @Override
  public String toString() {
    return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
  }

  private static int port(String digits) {
    return digits.length() <= 5 && consistsOf(digits, "0123456789") ? Integer.parseInt(digits) : 0;
  }

  private static boolean isHostName(String host) {
    return consistsOf(host.toLowerCase(Locale.ROOT), "abcdefghijklmnopqrstuvwxyz0123456789.-")
        && !consistsOf(host, "0123456789")
        && hasUriHost(host);
  }

  private static boolean isIpv6(String host) {
    return consistsOf(host, "0123456789abcdefABCDEF:.") && hasUriHost("[" + host + "]");
  }

  private static boolean hasUriHost(String host) {
    try {
      return new URI("//" + host).getHost() != null;
    } catch (URISyntaxException e) {
      return false;
    }
  }

  private static boolean consistsOf(String text, String alphabet) {
    for (int i = 0; i < text.length(); i++) {
      if (alphabet.indexOf(text.charAt(i)) < 0) {
        return false;
      }
    }
    return !text.isEmpty();
  }

  private static IllegalArgumentException malformed(String address, String why) {
    return new IllegalArgumentException(
        "The DB manager address "
            + Names.quote(address)
            + " is malformed: "
            + why
            + ". Write host:port, such as katib-db-manager.kubeflow:6789 or [::1]:6789.");
  }
}
