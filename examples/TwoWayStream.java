// A server and its callers stream numbered messages to each other, and check what they get.
// Kill either, and the other says how far it got. docker/compose.yaml runs the pair.
//   NM4J_TCP_PORT=7000 ./nm4j exec examples/TwoWayStream.java 100000
//   ./nm4j exec examples/TwoWayStream.java 100000 nm4j://localhost:7000/numbers
import io.nm4j.Connection;
import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.PeerLostException;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

void main(String[] args) {
  if (args.length < 1 || args.length > 2 || !args[0].matches("\\d{1,9}")) {
    System.err.println("usage: TwoWayStream.java COUNT [nm4j://HOST:PORT/numbers]");
    System.exit(2);
  }
  int count = Integer.parseInt(args[0]);
  boolean finished = true;
  try (Node node = Node.open()) {
    if (args.length == 1) {
      node.listen("numbers")
          .doOnSubscribe(_ -> IO.println("listening"))
          // One caller's failure must not end the listener.
          .flatMap(caller -> exchange(caller, count).doOnError(IO::println).onErrorComplete())
          .blockLast();
    } else {
      // The server may still be starting.
      Retry patiently = Retry.fixedDelay(120, Duration.ofSeconds(1));
      finished = exchange(node.connect(args[1]).retryWhen(patiently).block(), count).block();
    }
  }
  System.exit(finished ? 0 : 3);
}

/** Emits whether both streams ran to their ends. */
Mono<Boolean> exchange(Connection peer, int count) {
  var received = new AtomicInteger();
  Mono<Void> sending =
      peer.send(Flux.range(0, count).map(this::message)).then(Mono.defer(peer::closeOutbound));
  Flux<?> checking =
      peer.inbound()
          .doOnNext(
              next -> {
                if (!Arrays.equals(next.bytes(), message(received.get()))) {
                  throw new IllegalStateException("message " + received + " is wrong");
                }
                if (received.incrementAndGet() == 200) {
                  Gate gate = peer.gate();
                  IO.println("streaming over " + gate.driver() + "; not " + gate.unusedDrivers());
                }
              });
  return Mono.when(sending, checking)
      .thenReturn(true)
      .doOnNext(_ -> IO.println("finished after " + received + " good messages"))
      .onErrorResume(
          PeerLostException.class,
          lost -> {
            IO.println("lost the peer after " + received + " good messages: " + lost.getMessage());
            return Mono.just(false);
          });
}

/** Most messages are small enough to share a packet, and every hundredth takes several. */
byte[] message(int number) {
  byte[] bytes = new byte[number % 100 == 99 ? 50_000 : 8 + number % 100];
  new SplittableRandom(number).nextBytes(bytes);
  return bytes;
}
