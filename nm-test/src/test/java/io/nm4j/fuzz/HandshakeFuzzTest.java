package io.nm4j.fuzz;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.Node;
import io.nm4j.NodeUrl;
import io.nm4j.bridge.NodeAccess;
import io.nm4j.core.spi.FoundNode;
import io.nm4j.core.wire.Contact;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Size;

/**
 * Nodes dial each other and visit a fixed address, while the packets of those handshakes are
 * damaged, repeated, dropped, forged and carried from one link to another.
 */
public class HandshakeFuzzTest {
  private static final String SECRET = "secret";
  private static final List<String> MAGIC = List.of("NM4J", "PROF", "VERD", "DOOR");
  private static final int MOST_MOVES = 60;
  private static final int MOST_DIALS = 4;

  @Property(seed = "1", tries = 100)
  void noGreetingGetsAStrangerAGateOrKeepsAPeerOut(
      @ForAll @Size(min = 20, max = 200) byte[] bytes) {
    fuzzerTestOneInput(bytes);
  }

  public static void fuzzerTestOneInput(byte[] bytes) {
    Input input = new Input(bytes);
    ScriptedNetwork network = new ScriptedNetwork(input.below(4));
    boolean fixedAddress = input.below(4) != 0;
    Node server =
        network.open(
            Map.of(),
            fixedAddress
                ? engine -> engine.serveFixedAddress(then -> then.accept(List.of(SECRET)))
                : _ -> {});
    Node client = network.open(Map.of(), _ -> {});
    Node thirdNode = network.open(Map.of(), _ -> {});
    List<CompletableFuture<?>> calls = new ArrayList<>();
    List<CompletableFuture<?>> intrusions = new ArrayList<>();

    for (int moves = 0; moves < MOST_MOVES && input.hasMore(); moves++) {
      int move = network.ends.isEmpty() ? 0 : input.below(12);
      if (move == 0 && calls.size() + intrusions.size() < MOST_DIALS) {
        switch (input.below(5)) {
          case 0 -> calls.add(greet(client, server.url()));
          case 1 -> calls.add(greet(server, client.url()));
          case 2 -> calls.add(visit(client, SECRET));
          case 3 -> intrusions.add(greet(thirdNode, withoutToken(server)));
          default -> intrusions.add(visit(thirdNode, "guess"));
        }
      } else if (!network.ends.isEmpty()) {
        disturb(input, move, network);
      }
      network.work();
    }

    network.ends.forEach(end -> end.setFull(false));
    network.pass(Duration.ofSeconds(30));
    assertThat(calls).allMatch(CompletableFuture::isDone);
    assertThat(intrusions).allMatch(CompletableFuture::isCompletedExceptionally);
    var laterSend = greet(network.open(Map.of(), _ -> {}), server.url());
    network.settle();
    assertThat(laterSend).isCompleted();
  }

  private static void disturb(Input input, int move, ScriptedNetwork network) {
    ScriptedNetwork.End end = input.oneOf(network.ends);
    switch (move) {
      case 1, 2 -> FramesFuzzTest.tamper(input, end);
      case 3 -> end.inbound.addFirst(forge(input));
      case 4 -> {
        List<byte[]> elsewhere = input.oneOf(network.ends).history;
        if (!elsewhere.isEmpty()) {
          end.inbound.addFirst(input.oneOf(elsewhere));
        }
      }
      case 5 -> end.setFull(input.flag());
      case 6, 7, 8 -> end.admitted = 1;
      default -> network.ends.forEach(each -> each.admitted = 1);
    }
  }

  private static byte[] forge(Input input) {
    int body = input.oneOf(List.of(0, 8, 32, 40, 64, 200));
    return ByteBuffer.allocate(Long.BYTES + body)
        .order(LITTLE_ENDIAN)
        .put(input.oneOf(MAGIC).getBytes(US_ASCII))
        .putShort((short) input.below(8))
        .putShort((short) (input.flag() ? body : input.number()))
        .put(input.bytes(Math.min(body, input.below(41))))
        .array();
  }

  private static CompletableFuture<Void> greet(Node from, NodeUrl to) {
    return from.gate(to).send(1, new byte[1]).toFuture();
  }

  private static NodeUrl withoutToken(Node node) {
    Contact real = Contact.parse(node.url().encode());
    var addresses = Map.of(ScriptedNetwork.DRIVER, real.address(ScriptedNetwork.DRIVER));
    return NodeUrl.parse(new Contact(real.id(), new byte[Contact.TOKEN_BYTES], addresses).encode());
  }

  /** Asks the first node for its URL. */
  private static CompletableFuture<Contact> visit(Node from, String secret) {
    return NodeAccess.get()
        .wholeEngine(from)
        .resolve("server", ScriptedNetwork.DRIVER, List.of(new byte[] {0}), List.of(secret))
        .thenApply(FoundNode::contact);
  }
}
