package io.nm4j.core.wireup;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.driver.LinkPeer;
import io.nm4j.core.gate.GateContext;
import io.nm4j.core.wire.Contact;
import io.nm4j.core.wire.MalformedException;
import io.nm4j.core.wireup.BootstrapPacket.Step;
import io.nm4j.core.wireup.KeyExchange.SessionKey;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Gives the node's URL to callers of its fixed address who prove one of its secrets. A caller's
 * link stays among the half-open ones, under their limit and deadline. Owned by the engine.
 */
public final class BootstrapServer {
  /** The secrets that admit a caller. An empty one admits the callers that have none. */
  public interface Secrets {
    /** Passes on those that hold now, in the engine, at once or later. */
    void fetch(Consumer<List<String>> then);
  }

  private static final int MAX_PROOFS = 16;

  private final GateContext node;
  private final Secrets secrets;
  private final byte[] url;
  private final Counter admitted;

  BootstrapServer(GateContext node, Secrets secrets, Contact contact) {
    this.node = node;
    this.secrets = secrets;
    url = contact.encode().getBytes(US_ASCII);
    admitted = node.counters().counter("visitors.admitted");
    KeyExchange.prepare();
  }

  /** The exchange with one caller. */
  final class Session {
    private byte @Nullable [] transcript;
    private boolean judging;
    private int proofsLeft = MAX_PROOFS;

    /** Whether the caller has tried a secret, and said that it has another. */
    boolean isBetweenProofs() {
      return proofsLeft > 0 && proofsLeft < MAX_PROOFS;
    }

    /** Whether the caller may try another secret on this link. */
    boolean expectsAnotherProof() {
      return proofsLeft > 0;
    }

    /** Replies to a packet, at once or later. */
    void answer(BootstrapPacket packet, LinkPeer link, Consumer<BootstrapPacket> reply) {
      byte[] agreed = transcript;
      if (agreed == null) {
        byte[] theirs = packet.expect(Step.CLIENT_KEY);
        KeyExchange exchange = new KeyExchange(node.random());
        transcript = exchange.agree(theirs, false);
        reply.accept(new BootstrapPacket(Step.SERVER_KEY, exchange.publicKey()));
      } else if (judging || proofsLeft == 0) {
        throw new MalformedException("a greeting out of turn");
      } else {
        boolean several = packet.step == Step.CLIENT_PROOF_OF_SEVERAL;
        byte[] proof = packet.expect(several ? packet.step : Step.CLIENT_PROOF);
        proofsLeft = several ? proofsLeft - 1 : 0;
        judging = true;
        secrets.fetch(
            known -> {
              judging = false;
              reply.accept(judge(known, agreed, link, proof));
            });
      }
    }
  }

  private BootstrapPacket judge(
      List<String> known, byte[] transcript, LinkPeer link, byte[] proof) {
    for (String secret : known) {
      SessionKey key = SessionKey.of(secret, transcript, link);
      if (key.isProof(proof)) {
        admitted.increment();
        return new BootstrapPacket(Step.URL, key.seal(url));
      }
    }
    return new BootstrapPacket(Step.WRONG_SECRET);
  }
}
