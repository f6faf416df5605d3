package io.nm4j;

import io.nm4j.core.wire.Contact;
import org.jspecify.annotations.Nullable;

/**
 * Says how to reach one node, and grants the right to. It holds a secret token, so hand it only to
 * peers that you trust. It is good until that node closes. Immutable.
 */
public final class NodeUrl {
  private final Contact contact;

  NodeUrl(Contact contact) {
    this.contact = contact;
  }

  /**
   * Reads what {@link #encode} wrote. White space around it is ignored.
   *
   * @throws IllegalArgumentException if the text is damaged, or is not a node URL
   */
  public static NodeUrl parse(String text) {
    return new NodeUrl(Contact.parse(text));
  }

  /** One line of ASCII, token included, that needs no quoting in a shell. */
  public String encode() {
    return contact.encode();
  }

  Contact contact() {
    return contact;
  }

  /** Two URLs are equal if they grant access to the same node. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof NodeUrl url && contact.sameNode(url.contact);
  }

  @Override
  public int hashCode() {
    return contact.id().hashCode();
  }

  /** Names the node and its drivers, and hides the token. */
  @Override
  public String toString() {
    return "node " + contact.id() + " " + contact.drivers();
  }
}
