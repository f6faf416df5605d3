package io.nm4j.fuzz;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.PeerLostException;
import io.nm4j.TagPattern;
import io.nm4j.core.wire.Frame;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A peer may go up to each limit of the wire format, and loses its gate just past it. */
class ProtocolLimitsTest {
  private final ScriptedNetwork network = new ScriptedNetwork(1);
  private final Node node = network.open(Map.of(), _ -> {});
  private final Gate gate = node.gate(network.open(Map.of(), _ -> {}).url());
  private final CompletableFuture<Void> ended = gate.onClose().toFuture();

  @Test
  void aMessageFrameHolds16Kibibytes() {
    assertLimit(1, n -> message(Frame.EAGER_LIMIT + n), "payload of 16385");
  }

  @Test
  void sixtyFourSpareOffersMayBeOpen() {
    gate.receive(TagPattern.ANY).onErrorComplete().subscribe();

    assertLimit(64, n -> words(Frame.header(Frame.SPARE_OFFER, 0, n), n, 100), "one too many");
  }

  @Test
  void thirtyTwoAccessesMayBeUnanswered() {
    assertLimit(32, _ -> words(Frame.header(Frame.GET, 0, 8), 1, 0), "one too many");
  }

  @Test
  void aPeerMayHaveGranted1024LeasesOnItsSources() {
    assertLimit(1024, n -> words(Frame.header(Frame.GRANT, 0, 0), n, 0, 8), "one too many");
  }

  /** The node's own link is full meanwhile, so that nothing is settled. */
  private void assertLimit(int limit, IntFunction<byte[]> packets, String complaint) {
    network.settle();
    ScriptedNetwork.End end = network.ends.getFirst();
    end.setFull(true);
    IntStream.range(0, limit).mapToObj(packets).forEach(end.inbound::add);
    network.settle();
    assertThat(ended).isNotDone();

    end.inbound.add(packets.apply(limit));
    network.settle();

    assertThat(ended.exceptionNow())
        .isInstanceOf(PeerLostException.class)
        .hasMessageContaining(complaint);
  }

  private static byte[] message(int length) {
    return Arrays.copyOf(
        words(Frame.header(Frame.MESSAGE, 0, length), 1), 16 + Frame.padded(length));
  }

  private static byte[] words(long... words) {
    ByteBuffer bytes = ByteBuffer.allocate(Long.BYTES * words.length).order(LITTLE_ENDIAN);
    bytes.asLongBuffer().put(words);
    return bytes.array();
  }
}
