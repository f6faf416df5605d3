package io.nm4j.integration.contract;

import static io.nm4j.integration.contract.Contract.TAG;

import io.nm4j.Gate;
import io.nm4j.Node;
import java.util.List;
import reactor.core.publisher.Mono;

/** Programs for a {@link PeerJvm}. Streams are those of {@link Payloads}, on the usual tag. */
public final class Programs {
  private Programs() {}

  /** Takes a count and a size. Prints {@code sent}, or the failure, when the stream ends. */
  public static final class Send implements PeerProgram {
    @Override
    public void run(Node node, Gate gate, List<String> arguments) {
      int size = Integer.parseInt(arguments.get(1));
      int count = Integer.parseInt(arguments.get(0));
      report("sent", gate.send(TAG, Payloads.stream(count, _ -> size)).then(gate.flush()));
    }
  }

  /** Takes a count and a size. Prints {@code received}, or the failure, when the stream ends. */
  public static final class Receive implements PeerProgram {
    @Override
    public void run(Node node, Gate gate, List<String> arguments) {
      int size = Integer.parseInt(arguments.get(1));
      int count = Integer.parseInt(arguments.get(0));
      report("received", Payloads.expect(gate.receive(TAG), count, _ -> size));
    }
  }

  /** Starts to connect, and prints a line once the engine has acted on that. */
  public static final class Dial implements PeerProgram {
    @Override
    public void run(Node node, Gate gate, List<String> arguments) {
      gate.onClose().onErrorComplete().subscribe();
      report("dialled", node.gate(node.url()).send(TAG, new byte[0]));
    }
  }

  private static void report(String success, Mono<Void> work) {
    work.thenReturn(success)
        .onErrorResume(e -> Mono.just(e.toString()))
        .subscribe(System.out::println);
  }
}
