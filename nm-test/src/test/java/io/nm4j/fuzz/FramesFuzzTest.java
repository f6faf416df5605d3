package io.nm4j.fuzz;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.core.driver.Link;
import io.nm4j.core.spi.TagSpaces;
import io.nm4j.core.wire.Frame;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Size;

/**
 * Two nodes with an open gate make any calls, while their packets are damaged, repeated, dropped
 * and forged. Service notices are messages in those packets, so they are parsed here too.
 */
public class FramesFuzzTest {
  private static final Map<String, String> TIGHT =
      Map.of("tag.window", "32k", "gate.budget", "32k", "message.limit", "1m");
  private static final List<Integer> SPACES =
      List.of(0, 0, 0, 1, 3, 7, 8, 9, TagSpaces.LAST - 1, TagSpaces.LAST);
  private static final int MOST_MOVES = 200;

  @Property(seed = "1", tries = 400)
  void whateverAPeerSendsAtWorstEndsItsGate(@ForAll @Size(min = 40, max = 400) byte[] bytes) {
    fuzzerTestOneInput(bytes);
  }

  public static void fuzzerTestOneInput(byte[] bytes) {
    Input input = new Input(bytes);
    ScriptedNetwork network = new ScriptedNetwork(1);
    List<Node> nodes = List.of(network.open(TIGHT, _ -> {}), network.open(TIGHT, _ -> {}));
    Calls one = new Calls(nodes.get(0), nodes.get(1).url());
    network.settle();
    Calls two = new Calls(nodes.get(1), nodes.get(0).url());
    network.settle();
    network.ends.forEach(end -> end.history.clear());

    for (int moves = 0; moves < MOST_MOVES && input.hasMore(); moves++) {
      ScriptedNetwork.End end = input.oneOf(network.ends);
      switch (input.below(16)) {
        case 0, 1, 2 -> one.make(input, two);
        case 3, 4, 5 -> two.make(input, one);
        case 6, 7 -> end.admitted = 1;
        case 8, 9 -> network.settle();
        case 10 -> network.pass(Duration.ofMillis(30L << input.below(10)));
        case 11 -> end.setFull(input.below(3) == 0);
        case 12 -> tamper(input, end);
        default -> end.inbound.addFirst(forge(input, network));
      }
      network.work();
    }

    network.ends.forEach(end -> end.setFull(false));
    network.settle();
    nodes.forEach(node -> assertServesItself(node, network));
    List.of(one, two).forEach(Calls::close);
    network.pass(Duration.ofSeconds(20));
    List.of(one, two).forEach(Calls::assertAllEnded);
  }

  /** Damages, drops or replays a packet on its way to an end. */
  static void tamper(Input input, ScriptedNetwork.End end) {
    int choice = input.below(4);
    if (choice == 0 && !end.history.isEmpty()) {
      end.inbound.addFirst(input.oneOf(end.history));
    } else if (choice == 1) {
      end.inbound.poll();
    } else if (!end.inbound.isEmpty()) {
      end.inbound.addFirst(input.damage(end.inbound.remove(), LITTLE_ENDIAN));
    }
  }

  private static byte[] forge(Input input, ScriptedNetwork network) {
    ByteBuffer packet = ByteBuffer.allocate(Link.PACKET_BYTES * 3).order(LITTLE_ENDIAN);
    for (int frames = 1 + input.below(3) / 2; frames > 0; frames--) {
      int type = 1 + input.below(Frame.RESULT);
      int number = (int) word(input, network);
      packet.putLong(Frame.header(type, input.oneOf(SPACES), number));
      for (int at = Long.BYTES; at < Frame.headBytes(type); at += Long.BYTES) {
        packet.putLong(word(input, network));
      }
      int payload =
          switch (type) {
            case Frame.MESSAGE, Frame.NEXT, Frame.CHUNK, Frame.PUT, Frame.RESULT ->
                Frame.padded(Math.clamp(number, 0, 20_000));
            case Frame.ADD, Frame.SWAP -> 2 * Long.BYTES;
            default -> 0;
          };
      int chosen = Math.min(payload, 24);
      packet.put(input.bytes(chosen)).position(packet.position() + payload - chosen);
    }
    return Arrays.copyOf(packet.array(), packet.position());
  }

  /** Often a field of a recent packet, since nobody would guess the id of an offer or a lease. */
  private static long word(Input input, ScriptedNetwork network) {
    List<byte[]> history = input.flag() ? input.oneOf(network.ends).history : List.of();
    if (history.isEmpty()) {
      return input.number();
    }
    byte[] packet = history.get(history.size() - 1 - input.below(Math.min(history.size(), 4)));
    int index = input.below(Math.min(packet.length / Long.BYTES, 10));
    long word = ByteBuffer.wrap(packet).order(LITTLE_ENDIAN).getLong(index * Long.BYTES);
    return index == 0 || input.below(4) == 0 ? Frame.number(word) : word;
  }

  private static void assertServesItself(Node node, ScriptedNetwork network) {
    Gate self = node.gate(node.url());
    var received = self.receiveInto(-5, MemorySegment.ofArray(new byte[8])).toFuture();
    self.send(-5, new byte[8]).subscribe();
    network.settle();
    assertThat(received).as("a message on another gate").isCompletedWithValue(8L);
  }
}
