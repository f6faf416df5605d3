package io.nm4j.core.gate;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.gate.DoorPacket.Step;
import io.nm4j.core.wire.Contact;
import org.jspecify.annotations.Nullable;

/**
 * A node's side of visits to its fixed address. A visitor's link stays among the unproven ones,
 * under their cap and deadline, and never becomes a gate's. Owned by the engine.
 */
final class Door {
  private final GateContext node;
  private final String secret;
  private final byte[] url;
  private final Counter admitted;

  /** With an empty secret it admits whoever has none. */
  Door(GateContext node, String secret, Contact contact) {
    this.node = node;
    this.secret = secret;
    url = contact.encode().getBytes(US_ASCII);
    admitted = node.counters().counter("visitors.admitted");
    Introduction.prepare();
  }

  Visitor knock() {
    return new Visitor();
  }

  /** One visitor, from its knock on. */
  final class Visitor {
    private Introduction.@Nullable Session session;

    /** The reply to a packet. Any but a challenge is the last. */
    DoorPacket answer(DoorPacket packet) {
      if (session == null) {
        byte[] theirs = packet.expect(Step.KNOCK);
        Introduction keys = new Introduction(node.random());
        session = keys.agree(secret, theirs, false);
        return new DoorPacket(Step.CHALLENGE, keys.publicKey());
      }
      if (!session.isProof(packet.expect(Step.ANSWER))) {
        return new DoorPacket(Step.WRONG_SECRET);
      }
      admitted.increment();
      return new DoorPacket(Step.WELCOME, session.seal(url));
    }
  }
}
