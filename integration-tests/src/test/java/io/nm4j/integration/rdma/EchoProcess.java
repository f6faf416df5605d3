package io.nm4j.integration.rdma;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nm4j.Node;
import io.nm4j.NodeConfig;
import io.nm4j.NodeUrl;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.List;
import reactor.core.publisher.Mono;

/** Another process, whose node sends back what it gets. It takes one command a line. */
final class EchoProcess implements AutoCloseable {
  static final long ECHO = 1;
  static final long GREETING = 2;

  private final Process process;
  private final BufferedReader answers;
  private final PrintStream commands;

  /** Starts the JVM through a command that sets up its limits or its view of the machine. */
  EchoProcess(String... wrapper) throws IOException {
    process =
        new ProcessBuilder(Guest.java(List.of(wrapper), EchoProcess.class))
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    answers = process.inputReader();
    commands = new PrintStream(process.getOutputStream(), true, UTF_8);
  }

  /** Replaces its node with one on rxe1. */
  NodeUrl open() throws IOException {
    return NodeUrl.parse(ask("open drivers=ibverbs ib.device=rxe1"));
  }

  void tell(String command) {
    commands.println(command);
  }

  String answer() throws IOException {
    return answers.readLine();
  }

  String ask(String command) throws IOException {
    tell(command);
    return answer();
  }

  long pid() {
    return process.pid();
  }

  void kill() {
    process.destroyForcibly();
  }

  @Override
  public void close() throws InterruptedException {
    process.destroyForcibly().waitFor();
  }

  public static void main(String[] arguments) throws IOException {
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    Node node = null;
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      List<String> words = List.of(line.split(" ", -1));
      try {
        switch (words.getFirst()) {
          case "open" -> {
            if (node != null) {
              node.close();
            }
            node = echoing(words.subList(1, words.size()));
            System.out.println(node.url().encode());
          }
          case "greet" -> {
            node.gate(NodeUrl.parse(words.get(1))).send(GREETING, Guest.pattern(8)).block();
            System.out.println("greeted");
          }
          case "counter" -> System.out.println(Guest.counter(node, words.get(1)));
          default -> System.out.println(node.unusedDrivers());
        }
      } catch (RuntimeException e) {
        System.out.println("failed: " + e.toString().replace('\n', ' '));
      }
    }
  }

  private static Node echoing(List<String> settings) {
    NodeConfig config = NodeConfig.defaults();
    for (String setting : settings) {
      String[] parts = setting.split("=", 2);
      config = config.with(parts[0], parts[1]);
    }
    Node node = Node.open(config);
    node.receive(ECHO)
        .concatMap(message -> message.source().send(ECHO, message.bytes()).onErrorComplete())
        .onErrorResume(_ -> Mono.empty())
        .subscribe();
    return node;
  }
}
