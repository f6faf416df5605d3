package io.nm4j.integration.compatibility;

import static io.nm4j.integration.compatibility.Endpoint.await;
import static io.nm4j.integration.compatibility.Endpoint.check;
import static io.nm4j.integration.compatibility.Endpoint.expectFailure;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.nm4j.Connection;
import io.nm4j.ConnectionRefusedException;
import io.nm4j.Gate;
import io.nm4j.Message;
import io.nm4j.Node;
import io.nm4j.NodeConfig;
import io.nm4j.NodeUrl;
import io.nm4j.integration.contract.Payloads;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.List;
import reactor.core.publisher.Mono;

/**
 * A program that obeys one command for each line of its input, and prints one line in answer. It
 * runs on the release too, so it may use only the released API. A failure ends it.
 */
final class InteropPeer {
  private static final long FIRST_MESSAGE = -1;
  private static final int ECHOED_MESSAGES = 60;

  private Node node;
  private Gate gate;

  public static void main(String[] ignored) throws IOException {
    var peer = new InteropPeer();
    var input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    try {
      for (String line; (line = input.readLine()) != null; ) {
        List<String> words = List.of(line.split(" "));
        System.out.println(peer.obey(words.getFirst(), words.subList(1, words.size())));
      }
    } catch (RuntimeException | AssertionError e) {
      e.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
  }

  private String obey(String command, List<String> arguments) {
    switch (command) {
      case "open" -> {
        return open(arguments);
      }
      case "dial" -> {
        gate = node.gate(NodeUrl.parse(arguments.getFirst()));
        await(gate.send(FIRST_MESSAGE, new byte[0]).then(gate.flush()));
        return gate.driver();
      }
      case "accept" -> {
        gate = await(node.receiveOne(FIRST_MESSAGE)).source();
        return gate.driver();
      }
      case "call" -> {
        return call(arguments.getFirst());
      }
      case "serve" -> node.listen("echo").flatMap(InteropPeer::echo).subscribe();
      case "send" -> Scenario.valueOf(arguments.getFirst()).send(new Endpoint(node, gate));
      case "receive" -> Scenario.valueOf(arguments.getFirst()).receive(new Endpoint(node, gate));
      case "stall" ->
          gate.send(Long.parseLong(arguments.getFirst()), new byte[100_000])
              .onErrorComplete()
              .subscribe();
      case "probe" -> await(gate.probe(Long.parseLong(arguments.getFirst())));
      case "await-close" -> await(gate.onClose());
      case "close" -> node.close();
      default -> throw new IllegalArgumentException("unknown command " + command);
    }
    return "done";
  }

  private String open(List<String> settings) {
    NodeConfig config = NodeConfig.defaults();
    for (String setting : settings) {
      String[] parts = setting.split("=", 2);
      config = config.with(parts[0], parts[1]);
    }
    node = Node.open(config);
    return node.url().encode();
  }

  private static Mono<Void> echo(Connection caller) {
    return caller
        .send(caller.inbound().map(Message::bytes))
        .then(Mono.defer(caller::closeOutbound));
  }

  /** Streams through the echo service at a fixed address, and returns the driver that it got. */
  private String call(String address) {
    expectFailure(ConnectionRefusedException.class, node.connect(address + "/absent"));
    try (Connection echo = await(node.connect(address + "/echo"))) {
      Mono<Void> sending =
          echo.send(Payloads.stream(ECHOED_MESSAGES, Scenario::mixedSize))
              .then(Mono.defer(echo::closeOutbound));
      Mono<Long> echoed = Payloads.checked(echo.inbound(), Scenario::mixedSize).count();
      long count = await(Mono.zip(sending.thenReturn(true), echoed)).getT2();
      check(count == ECHOED_MESSAGES, "the stream ended after " + count + " messages");
      await(echo.onClose());
      return echo.gate().driver();
    }
  }
}
