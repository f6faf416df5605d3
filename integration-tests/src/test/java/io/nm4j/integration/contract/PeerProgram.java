package io.nm4j.integration.contract;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.NodeUrl;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.List;

/**
 * Something that a {@link PeerJvm} does with its node: a class with a constructor that takes no
 * arguments. What it prints, the test can read.
 */
public interface PeerProgram {
  /** Every peer sends the messages on this tag back. */
  long ECHO = -2;

  /** Runs on the child's main thread, given the gate to the node that the test named. */
  void run(Node node, Gate gate, List<String> arguments) throws Exception;

  /** The child JVM. It prints its URL, then runs one program for each line until its input ends. */
  static void main(String[] ignored) throws Exception {
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    try (Node node = Node.open()) {
      node.receive(ECHO)
          .flatMap(ping -> ping.source().send(ECHO, ping.bytes()).onErrorComplete())
          .subscribe();
      System.out.println(node.url().encode());
      for (String line; (line = input.readLine()) != null; ) {
        List<String> words = List.of(line.split(" "));
        var constructor = Class.forName(words.get(0)).getDeclaredConstructor();
        constructor.setAccessible(true);
        Gate gate = node.gate(NodeUrl.parse(words.get(1)));
        ((PeerProgram) constructor.newInstance()).run(node, gate, words.subList(2, words.size()));
      }
    }
  }
}
