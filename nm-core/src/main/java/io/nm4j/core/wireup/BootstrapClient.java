package io.nm4j.core.wireup;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.driver.Route;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.gate.GateContext;
import io.nm4j.core.setting.Units;
import io.nm4j.core.spi.ConnectFailure;
import io.nm4j.core.time.Timers;
import io.nm4j.core.wire.Contact;
import io.nm4j.core.wire.MalformedException;
import io.nm4j.core.wireup.BootstrapPacket.Step;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Asks whichever node is at the end of one route for its URL. Owned by the engine. */
final class BootstrapClient implements LinkListener {
  /** Is told once how the look-up ended. */
  interface Listener {
    /** Takes over the link, which is open, and the HELLO that has come on it. */
    void resolved(Contact contact, Link link, byte[] hello);

    void failed(String reason, ConnectFailure.Cause cause);
  }

  private final GateContext node;
  private final List<String> secrets;
  private final Listener listener;
  private final Timers.Timer deadline;
  private @Nullable Link link;
  private byte[] hello = {};
  private @Nullable KeyExchange keys;
  private byte[] transcript = {};
  private KeyExchange.@Nullable SessionKey session;
  private int secretsTried;

  /** Takes several secrets only if the server is known to hear more than one on a link. */
  BootstrapClient(GateContext node, List<String> secrets, Listener listener, Duration timeout) {
    this.node = node;
    this.secrets = secrets;
    this.listener = listener;
    deadline =
        node.loop()
            .timers()
            .timer(
                () ->
                    fail(
                        "no answer within " + Units.formatDuration(timeout),
                        ConnectFailure.Cause.NO_ANSWER));
    deadline.setIn(timeout.toNanos());
  }

  void start(Route route) {
    try {
      link = route.dial(this);
    } catch (UnusableException e) {
      lost(String.valueOf(e.getMessage()));
    }
  }

  /** Ends the look-up, and does not tell the listener. */
  void abandon() {
    deadline.cancel();
    if (link != null) {
      link.close();
    }
  }

  @Override
  public void connected() {}

  @Override
  public void received(MemorySegment memory, long offset, int length) {
    byte[] packet = new byte[Math.min(length, Link.PACKET_BYTES)];
    MemorySegment.copy(memory, JAVA_BYTE, offset, packet, 0, packet.length);
    try {
      hello = keys == null ? packet : hello;
      read(ByteBuffer.wrap(packet).order(ByteOrder.LITTLE_ENDIAN), Objects.requireNonNull(link));
    } catch (MalformedException e) {
      lost("the peer sent " + e.getMessage());
    }
  }

  @Override
  public void writable() {}

  @Override
  public void lost(String reason) {
    fail(reason, ConnectFailure.Cause.OTHER);
  }

  @Override
  public void refused(String reason) {
    fail(reason, ConnectFailure.Cause.TLS);
  }

  private void fail(String reason, ConnectFailure.Cause cause) {
    abandon();
    listener.failed(reason, cause);
  }

  private void read(ByteBuffer in, Link to) {
    if (keys == null) {
      var _ = HandshakePacket.readHello(in);

      keys = new KeyExchange(node.random());
      new BootstrapPacket(Step.CLIENT_KEY, keys.publicKey()).send(to);
      return;
    }
    BootstrapPacket packet = BootstrapPacket.read(in);
    if (packet.step == Step.URL_ONLY) {
      lost("that node has neither tcp.port nor a secret set, so only its URL reaches it");
    } else if (packet.step == Step.WRONG_SECRET
        && session != null
        && secretsTried < secrets.size()) {
      proveNextSecret(to);
    } else if (packet.step == Step.WRONG_SECRET) {
      fail(
          secrets.getFirst().isEmpty()
              ? "that node needs a secret, and this one has none set"
              : "the secret is not that node's",
          ConnectFailure.Cause.WRONG_SECRET);
    } else if (session == null) {
      transcript = keys.agree(packet.expect(Step.SERVER_KEY), true);
      proveNextSecret(to);
    } else {
      Contact contact = contact(packet.step == Step.URL ? session.open(packet.body) : null);
      deadline.cancel();
      link = null;
      listener.resolved(contact, to.established(), hello);
    }
  }

  private void proveNextSecret(Link to) {
    session = KeyExchange.SessionKey.of(secrets.get(secretsTried++), transcript, to.peer());
    Step step = secretsTried < secrets.size() ? Step.CLIENT_PROOF_OF_SEVERAL : Step.CLIENT_PROOF;
    new BootstrapPacket(step, session.proof()).send(to);
  }

  private static Contact contact(byte @Nullable [] url) {
    if (url == null) {
      throw new MalformedException("a welcome that does not prove the secret");
    }
    try {
      return Contact.parse(new String(url, US_ASCII));
    } catch (IllegalArgumentException e) {
      throw new MalformedException("a URL that cannot be used: " + e.getMessage());
    }
  }
}
