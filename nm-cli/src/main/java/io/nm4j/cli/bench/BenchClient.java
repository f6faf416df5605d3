package io.nm4j.cli.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.NodeUrl;
import io.nm4j.PeerLostException;

/** Leads a benchmark against a {@link BenchServer}, whose URL follows the plan's arguments. */
public final class BenchClient {
  private BenchClient() {}

  public static void main(String[] arguments) throws InterruptedException {
    BenchPlan plan = BenchPlan.parse(arguments);
    try (Node node = Node.open()) {
      Gate server = node.gate(NodeUrl.parse(arguments[arguments.length - 1]));
      server.send(BenchServer.PLAN, String.join(" ", plan.toArguments()).getBytes(UTF_8)).block();
      new Bench(new BenchSession(node, server, true, null), plan, null).run();
    } catch (PeerLostException | IllegalArgumentException | IllegalStateException e) {
      System.err.println("nm4j: " + e.getMessage());
      System.exit(1);
    }
  }
}
