package io.nm4j.cli.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nm4j.Gate;
import io.nm4j.Message;
import io.nm4j.Node;
import java.util.Objects;

/** The server of a benchmark between two hosts. It runs each client's plan, one at a time. */
public final class BenchServer {
  static final long PLAN = 4;

  private BenchServer() {}

  public static void main(String[] arguments) throws InterruptedException {
    try (Node node = Node.open()) {
      System.out.println(node.url().encode());
      System.err.println(
          """
          Serving as %s until you end it. On the other host, run:
            nm4j bench latency --sweep --peer URL
          TCP reaches this host only if it was given -Dnm4j.tcp.address=ADDRESS.\
          """
              .formatted(node));
      while (true) {
        serve(node, Objects.requireNonNull(node.receiveOne(PLAN).block()));
      }
    } catch (IllegalArgumentException | IllegalStateException e) {
      System.err.println("nm4j: " + e.getMessage());
      System.exit(1);
    }
  }

  private static void serve(Node node, Message request) throws InterruptedException {
    try (Gate caller = request.source()) {
      BenchPlan plan = BenchPlan.parse(new String(request.bytes(), UTF_8).split(" ", -1));
      new Bench(new BenchSession(node, caller, false, null), plan, null).run();
      System.err.println("Served " + caller);
    } catch (RuntimeException e) {
      System.err.println("nm4j: gave up on " + request.source() + ": " + e.getMessage());
    }
  }
}
