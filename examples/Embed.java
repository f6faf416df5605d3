// Two nodes in one program, with no launcher. Between processes, only the URL has to travel.
//   java --enable-native-access=ALL-UNNAMED -cp "$(./nm4j classpath)" examples/Embed.java
import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.NodeUrl;
import reactor.core.publisher.Flux;

void main() {
  try (Node server = Node.open();
      Node client = Node.open()) {
    String url = server.url().encode();
    server
        .receive(1)
        .concatMap(request -> request.source().send(2, request.bytes()).onErrorComplete())
        .subscribe();

    Gate gate = client.gate(NodeUrl.parse(url));
    gate.send(1, Flux.just("one", "two", "three").map(String::getBytes)).block();
    for (var reply : gate.receive(2).take(3).toIterable()) {
      IO.println(new String(reply.bytes()) + " came back over " + gate.driver());
    }
  }
}
