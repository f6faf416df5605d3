package io.nm4j.service;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.InetAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLEncoder;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What {@code nm4j://host:port/service} says.
 *
 * @param host a name or an IP address; an IPv6 one is in brackets
 * @param via where to connect in place of the host, which a certificate must still name; or empty
 */
public record FixedAddress(String host, int port, String service, String via) {
  private static final String VIA = "via=";

  /** Looser than {@link URI#getHost}, which refuses the underscores of container names. */
  private static final Pattern AUTHORITY = Pattern.compile("(\\[.+]|[^:@\\[\\]]+):(\\d{1,5})");

  /**
   * Reads an address. White space around it is ignored, and the service may be percent-encoded.
   *
   * @throws IllegalArgumentException if the text is anything else
   */
  public static FixedAddress parse(String text) {
    URI uri;
    try {
      uri = new URI(text.strip());
    } catch (URISyntaxException e) {
      throw bad(e.getReason());
    }
    if (!"nm4j".equalsIgnoreCase(uri.getScheme())) {
      throw bad("it does not start with nm4j://");
    }
    if (uri.isOpaque()) {
      throw bad("for a node URL, call connect(NodeUrl.parse(text), service)");
    }
    Matcher authority = AUTHORITY.matcher(String.valueOf(uri.getRawAuthority()));
    int port = authority.matches() ? Integer.parseInt(authority.group(2)) : 0;
    if (port < 1 || port > 0xffff) {
      throw bad("it needs a host, and a port from 1 to 65535");
    }
    String query = Objects.requireNonNullElse(uri.getQuery(), VIA);
    if (uri.getPath().length() < 2 || !query.startsWith(VIA) || uri.getFragment() != null) {
      throw bad("it must end with the name of a service");
    }
    return new FixedAddress(
        authority.group(1),
        port,
        ServiceRegistry.checkName(uri.getPath().substring(1)),
        query.substring(VIA.length()));
  }

  /** The same address, for one of the host's IP addresses only. */
  public FixedAddress via(InetAddress ip) {
    return new FixedAddress(host, port, service, ip.getHostAddress());
  }

  /** The host as a certificate names it: with no brackets, and no dot at its end. */
  public String name() {
    return host.replaceAll("^\\[|[].]$", "");
  }

  /** The text that {@link #parse} reads. */
  @Override
  public String toString() {
    String path = URLEncoder.encode(service, UTF_8).replace("+", "%20");
    return node() + "/" + path + (via.isEmpty() ? "" : "?" + VIA + via.replace("%", "%25"));
  }

  /** The address of the node, without the service. */
  public String node() {
    return "nm4j://" + host + ":" + port;
  }

  /** The text is not repeated: a URL given by mistake holds a token. */
  private static IllegalArgumentException bad(String reason) {
    return new IllegalArgumentException(
        "not an address of the form nm4j://host:port/service: " + reason);
  }
}
