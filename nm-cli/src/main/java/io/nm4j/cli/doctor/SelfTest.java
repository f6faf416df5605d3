package io.nm4j.cli.doctor;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.nm4j.Gate;
import io.nm4j.Message;
import io.nm4j.Node;
import io.nm4j.NodeConfig;
import io.nm4j.RegisteredBuffer;
import io.nm4j.bridge.NodeAccess;
import io.nm4j.core.setting.EngineSettings;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;
import java.util.SplittableRandom;
import reactor.core.publisher.Mono;

/** Sends messages between two nodes in this process, by each protocol that a driver has. */
final class SelfTest {
  /** One that goes inline, one of several MTUs, and one that goes by rendezvous. */
  private static final int[] SIZES = {8, 16_000, 300_000};

  private static final int BUFFER_BYTES = 64 << 10;
  private static final long TAG = 1;

  private SelfTest() {}

  /** What went wrong, if anything did. */
  static Optional<String> run(NodeConfig config) {
    // Longer than peer.timeout, so that a gate reports its own, more exact, error first.
    Duration timeout =
        NodeAccess.get().settings(config).get(EngineSettings.PEER_TIMEOUT).multipliedBy(2);
    NodeConfig withLimit = config.with("message.limit", "1 MiB");
    try (Node one = Node.open(withLimit);
        Node other = Node.open(withLimit)) {
      Gate forward = one.gate(other.url());
      Gate reverse = other.gate(one.url());
      for (int size : SIZES) {
        exchange(forward, reverse, size, timeout);
        exchange(reverse, forward, size, timeout);
      }
      try (RegisteredBuffer from = one.allocate(BUFFER_BYTES);
          RegisteredBuffer to = other.allocate(BUFFER_BYTES)) {
        byte[] sent = pattern(BUFFER_BYTES);
        from.segment().copyFrom(MemorySegment.ofArray(sent));
        Mono.when(reverse.receiveInto(TAG, to.segment()), forward.send(TAG, from.segment()))
            .block(timeout);
        compare(sent, to.segment().toArray(JAVA_BYTE));
      }
      return Optional.empty();
    } catch (RuntimeException e) {
      return Optional.of(Objects.requireNonNullElse(e.getMessage(), e.toString()));
    }
  }

  private static void exchange(Gate from, Gate to, int size, Duration timeout) {
    byte[] sent = pattern(size);
    Message received =
        from.send(TAG, sent).cast(Message.class).mergeWith(to.receiveOne(TAG)).blockLast(timeout);
    compare(sent, Objects.requireNonNull(received).bytes());
  }

  private static void compare(byte[] sent, byte[] received) {
    if (!Arrays.equals(sent, received)) {
      throw new IllegalStateException("a message of " + sent.length + " bytes arrived changed");
    }
  }

  private static byte[] pattern(int size) {
    byte[] bytes = new byte[size];
    new SplittableRandom(size).nextBytes(bytes);
    return bytes;
  }
}
