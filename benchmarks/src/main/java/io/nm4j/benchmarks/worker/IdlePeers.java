package io.nm4j.benchmarks.worker;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.NodeUrl;
import io.nm4j.cli.launch.Program;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** A process of many nodes, each of which exchanges one message with given nodes, then idles. */
final class IdlePeers {
  private static final long HELLO = 101;
  private static final Duration TIMEOUT = Duration.ofSeconds(100);

  /** Keeps the children's input pipes open. A child exits when this process ends and closes it. */
  private static final List<Process> STARTED = new CopyOnWriteArrayList<>();

  private IdlePeers() {}

  /** Each node whose URL is given must then call {@link #accept}. */
  static void start(String driver, int nodes, String... urls) throws IOException {
    var arguments = new ArrayList<>(List.of(driver, Integer.toString(nodes)));
    arguments.addAll(List.of(urls));
    List<String> options = List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");
    var builder = new ProcessBuilder(Program.of(IdlePeers.class, options, arguments).command());
    STARTED.add(builder.inheritIO().redirectInput(ProcessBuilder.Redirect.PIPE).start());
  }

  static void accept(Node node, String driver, int nodes) {
    node.receive(HELLO)
        .take(nodes)
        .doOnNext(hello -> Nodes.require(hello.source(), driver))
        .flatMap(hello -> hello.source().send(HELLO, hello.bytes()))
        .blockLast(TIMEOUT);
  }

  public static void main(String[] arguments) throws IOException {
    for (int i = 0; i < Integer.parseInt(arguments[1]); i++) {
      Node node = Nodes.open(arguments[0]);
      for (String url : List.of(arguments).subList(2, arguments.length)) {
        Gate gate = node.gate(NodeUrl.parse(url));
        gate.send(HELLO, new byte[Long.BYTES]).then(gate.receiveOne(HELLO)).block(TIMEOUT);
      }
    }
    var _ = System.in.read();
    System.exit(0);
  }
}
