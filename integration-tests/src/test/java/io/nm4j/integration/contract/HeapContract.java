package io.nm4j.integration.contract;

import static io.nm4j.integration.contract.Cluster.await;
import static io.nm4j.integration.contract.Cluster.awaitThat;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.PeerLostException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** What holds when peers or the application itself would take all of a node's heap. */
public interface HeapContract extends Contract {
  @Test
  @Tag("full")
  default void anEngineThatFailsInAFullHeapTellsEverySubscriberAndPeerAndCloses() {
    PeerJvm child = cluster().peer(List.of(), List.of("-Xmx24m"));
    Node node = cluster().node();
    Gate gate = node.gate(child.url());
    Gate bystander = cluster().node().gate(child.url());
    node.listen("service").subscribe();
    PeerJvm.echo(gate);
    PeerJvm.echo(bystander);

    child.run(HeapPrograms.FailInFullHeap.class, node.url(), node.url().encode());
    assertThat(child.readLine()).isEqualTo("full");
    gate.send(OTHER_TAG, Payloads.stream(20, _ -> 16_000)).onErrorComplete().subscribe();

    assertThatThrownBy(() -> await(gate.onClose())).isInstanceOf(PeerLostException.class);
    assertThatThrownBy(() -> await(bystander.onClose())).isInstanceOf(PeerLostException.class);
    assertThat(child.readLine()).isEqualTo("FAILED; closed; not failed exactly once: []");
  }

  @Test
  @Tag("full")
  default void aMessageWaitsOutAShortageOfHeap() {
    PeerJvm child = cluster().peer(List.of(), List.of("-Xmx24m"));
    Node node = cluster().node();
    Gate gate = node.gate(child.url());
    child.run(Programs.Receive.class, node.url(), 1, 16_000);
    await(gate.send(TAG, Payloads.of(0, 16_000)).then(gate.flush()));
    assertThat(child.readLine()).isEqualTo("received");
    PeerJvm.echo(gate);

    child.run(HeapPrograms.FillForAWhile.class, node.url());
    assertThat(child.readLine()).isEqualTo("full");
    await(gate.send(TAG, Payloads.stream(20, _ -> 16_000)).then(gate.flush()));

    child.run(Programs.Receive.class, node.url(), 20, 16_000);
    assertThat(child.readLine()).isEqualTo("received");
  }

  @Test
  @Tag("full")
  default void emptyMessagesOnManyTagsTakeNoMoreHeapThanTheyAreCharged() {
    PeerJvm server = cluster().peer(List.of(), List.of("-Xmx128m"));
    Gate gate = cluster().node().gate(server.url());
    PeerJvm.echo(gate);
    long before = HeapPrograms.Measure.of(server).heap();

    await(Flux.range(0, 30_000).flatMap(tag -> gate.send(tag, new byte[0])).then(gate.flush()));

    HeapPrograms.Measure.Result after = HeapPrograms.Measure.of(server);
    assertThat(after.heap() - before).isBetween(1L << 20, after.budgetUsed());
  }

  @Test
  @Tag("full")
  default void aStoppedPeerDoesNotKeepAnAnySourceTargetFromAnother() {
    PeerJvm stopped = cluster().peer();
    Node node = cluster().node();
    stopped.run(Programs.Send.class, node.url(), 1, 100_000);
    await(node.probe(TAG));
    stopped.stop();
    var filled = node.receiveInto(TAG, MemorySegment.ofArray(new byte[100_000])).toFuture();

    await(cluster().node().gate(node.url()).send(TAG, new byte[50_000]));

    assertThat(await(Mono.fromFuture(filled))).isEqualTo(50_000);
    stopped.resume();
    await(Payloads.expect(node.receive(TAG), 1, _ -> 100_000));
    assertThat(stopped.readLine()).isEqualTo("sent");
  }

  @Test
  @Tag("full")
  @Timeout(600)
  default void aSmallHeapLevelsOffWhile500ClientsLeaveUnreadMessages() {
    PeerJvm server = cluster().peer(List.of(), List.of("-Xmx64m", "-XX:+ExitOnOutOfMemoryError"));
    Gate bystander = cluster().node().gate(server.url());
    byte[] message = new byte[1024];
    List<Long> kibibytes = new ArrayList<>();

    for (int wave = 1; wave <= 25; wave++) {
      List<Node> clients = new ArrayList<>();
      for (int i = 0; i < 20; i++) {
        Node client = cluster().node("spin=0us", "ib.memory=256k");
        clients.add(client);
        Gate gate = client.gate(server.url());
        for (int tag = 100; tag < 108; tag++) {
          gate.send(tag, Flux.range(0, 100_000).map(_ -> message)).onErrorComplete().subscribe();
        }
        PeerJvm.echo(bystander);
      }
      for (Node client : clients) {
        awaitThat("the client has to wait", () -> client.counters().get("credit.stalls") >= 8);
        PeerJvm.echo(bystander);
      }
      clients.forEach(Node::close);
      if (wave % 5 == 0) {
        kibibytes.add(HeapPrograms.Measure.of(server).heap() >> 10);
      }
    }

    System.out.println(driver() + ": KiB of heap after each 100 clients: " + kibibytes);
    assertThat(kibibytes.getLast()).isLessThan(kibibytes.getFirst() + 1024).isLessThan(32 << 10);
    PeerJvm.echo(cluster().node().gate(server.url()));
  }
}
