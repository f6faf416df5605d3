package io.nm4j.core.gate;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.driver.Route;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.gate.DoorPacket.Step;
import io.nm4j.core.setting.Units;
import io.nm4j.core.time.Timers;
import io.nm4j.core.wire.Contact;
import io.nm4j.core.wire.MalformedException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Asks whichever node is at the end of one route for its URL. Owned by the engine. */
final class Visit implements LinkListener {
  /** Hears once how it went. */
  interface Outcome {
    void welcomed(Contact contact);

    void failed(String reason);
  }

  private final GateContext node;
  private final String secret;
  private final Outcome outcome;
  private final Timers.Timer deadline;
  private @Nullable Link link;
  private @Nullable Introduction keys;
  private Introduction.@Nullable Session session;

  Visit(GateContext node, String secret, Outcome outcome, Duration patience) {
    this.node = node;
    this.secret = secret;
    this.outcome = outcome;
    deadline =
        node.loop()
            .timers()
            .timer(() -> lost("no answer within " + Units.formatDuration(patience)));
    deadline.setIn(patience.toNanos());
  }

  void start(Route route) {
    try {
      link = route.dial(this);
    } catch (UnusableException e) {
      lost(String.valueOf(e.getMessage()));
    }
  }

  /** Ends it with no word to the outcome. */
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
      hear(ByteBuffer.wrap(packet).order(ByteOrder.LITTLE_ENDIAN), Objects.requireNonNull(link));
    } catch (MalformedException e) {
      lost("the peer sent " + e.getMessage());
    }
  }

  @Override
  public void writable() {}

  @Override
  public void lost(String reason) {
    abandon();
    outcome.failed(reason);
  }

  private void hear(ByteBuffer in, Link to) {
    if (keys == null) {
      var _ = Greeting.readHello(in);
      keys = new Introduction(node.random());
      new DoorPacket(Step.KNOCK, keys.publicKey()).send(to);
      return;
    }
    DoorPacket packet = DoorPacket.read(in);
    if (packet.step == Step.URL_ONLY) {
      lost("that node has neither tcp.port nor a secret set, so only its URL reaches it");
    } else if (packet.step == Step.WRONG_SECRET) {
      lost(
          secret.isEmpty()
              ? "that node needs a secret, and this one has none set"
              : "the secret is not that node's");
    } else if (session == null) {
      session = keys.agree(secret, packet.expect(Step.CHALLENGE), true);
      new DoorPacket(Step.ANSWER, session.proof()).send(to);
    } else {
      Contact contact = contact(packet.step == Step.WELCOME ? session.open(packet.body) : null);
      abandon();
      outcome.welcomed(contact);
    }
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
