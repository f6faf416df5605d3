package io.nm4j.integration.tcp;

import io.nm4j.Node;
import io.nm4j.NodeUrl;
import io.nm4j.core.wire.Contact;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.LinkedHashMap;
import java.util.Map;

/** Reads and rewrites URLs whose TCP addresses are on loopback. */
final class Urls {
  private static final int ENDPOINT_BYTES = 7;

  private Urls() {}

  static InetSocketAddress endpoint(NodeUrl url) {
    ByteBuffer address = ByteBuffer.wrap(contact(url).address("tcp"));
    int port = address.order(ByteOrder.LITTLE_ENDIAN).getChar(ENDPOINT_BYTES - Short.BYTES);
    return new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
  }

  static NodeUrl withEndpoints(Node node, InetSocketAddress... endpoints) {
    ByteBuffer address =
        ByteBuffer.allocate(ENDPOINT_BYTES * endpoints.length).order(ByteOrder.LITTLE_ENDIAN);
    for (InetSocketAddress endpoint : endpoints) {
      address.put((byte) 4).put(endpoint.getAddress().getAddress());
      address.putShort((short) endpoint.getPort());
    }
    return withAddress(node, "tcp", address.array());
  }

  static NodeUrl withAddress(Node node, String driver, byte[] address) {
    Contact contact = contact(node.url());
    Map<String, byte[]> addresses = addresses(contact);
    addresses.put(driver, address);
    return NodeUrl.parse(new Contact(contact.id(), contact.token(), addresses).encode());
  }

  static NodeUrl withWrongToken(Node node) {
    Contact contact = contact(node.url());
    byte[] token = contact.token();
    token[0] ^= 1;
    return NodeUrl.parse(new Contact(contact.id(), token, addresses(contact)).encode());
  }

  static Contact contact(NodeUrl url) {
    return Contact.parse(url.encode());
  }

  private static Map<String, byte[]> addresses(Contact contact) {
    Map<String, byte[]> addresses = new LinkedHashMap<>();
    contact.drivers().forEach(driver -> addresses.put(driver, contact.address(driver)));
    return addresses;
  }
}
