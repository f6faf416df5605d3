package io.nm4j.core.wireup;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.gate.GateContext;
import io.nm4j.core.wire.Contact;
import io.nm4j.core.wireup.BootstrapPacket.Step;
import org.jspecify.annotations.Nullable;

/**
 * Gives the node's URL to callers of its fixed address who prove the secret. A caller's link stays
 * among the half-open ones, under their limit and deadline, and never serves a gate. Owned by the
 * engine.
 */
final class BootstrapServer {
  private final GateContext node;
  private final String secret;
  private final byte[] url;
  private final Counter admitted;

  /** With an empty secret it admits the callers that have no secret. */
  BootstrapServer(GateContext node, String secret, Contact contact) {
    this.node = node;
    this.secret = secret;
    url = contact.encode().getBytes(US_ASCII);
    admitted = node.counters().counter("visitors.admitted");
    KeyExchange.prepare();
  }

  /** The exchange with one caller. */
  final class Session {
    private KeyExchange.@Nullable SessionKey key;

    /** The reply to a packet. Every reply but the server's key ends the exchange. */
    BootstrapPacket answer(BootstrapPacket packet) {
      if (key == null) {
        byte[] theirs = packet.expect(Step.CLIENT_KEY);
        KeyExchange exchange = new KeyExchange(node.random());
        key = exchange.agree(secret, theirs, false);
        return new BootstrapPacket(Step.SERVER_KEY, exchange.publicKey());
      }
      if (!key.isProof(packet.expect(Step.CLIENT_PROOF))) {
        return new BootstrapPacket(Step.WRONG_SECRET);
      }
      admitted.increment();
      return new BootstrapPacket(Step.URL, key.seal(url));
    }
  }
}
