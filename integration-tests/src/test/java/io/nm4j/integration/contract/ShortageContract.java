package io.nm4j.integration.contract;

import static io.nm4j.integration.contract.Cluster.await;
import static io.nm4j.integration.contract.Cluster.awaitThat;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.PeerLostException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** What a node does on every driver when its process is short of something, or misbehaves. */
public interface ShortageContract extends HeapContract {
  List<String> FEW_DESCRIPTORS = List.of("prlimit", "--nofile=256");

  @Test
  @EnabledOnOs(OS.LINUX)
  default void aServerWithNoDescriptorsServesItsGatesAndRecovers() {
    PeerJvm server = cluster().peer(FEW_DESCRIPTORS, List.of());
    Node first = cluster().node();
    PeerJvm.echo(first.gate(server.url()));
    server.run(ShortagePrograms.TakeDescriptors.class, first.url(), 0);
    assertThat(server.readLine()).isEqualTo("taken");

    CompletableFuture<Void> waiting = greet(cluster().node("peer.timeout=60s"), server).toFuture();
    PeerJvm.echo(first.gate(server.url()));
    assertIdle(server);
    await(first.gate(server.url()).send(OTHER_TAG, new byte[0]));

    await(Mono.fromFuture(waiting));
    PeerJvm.echo(cluster().node().gate(server.url()));
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  @Tag("full")
  default void aServerThatStaysShortOfDescriptorsTellsCallersSo() {
    assumeFalse(driver().equals("ibverbs"), "an RDMA connection takes no descriptor");
    PeerJvm server = cluster().peer(FEW_DESCRIPTORS, List.of(), "peer.timeout=4s");
    Node first = cluster().node();
    PeerJvm.echo(first.gate(server.url()));
    server.run(ShortagePrograms.TakeDescriptors.class, first.url(), 3);
    assertThat(server.readLine()).isEqualTo("taken");

    assertThatThrownBy(() -> await(greet(cluster().node("peer.timeout=60s"), server)))
        .isInstanceOf(PeerLostException.class)
        .hasMessageContaining("out of file descriptors");
    PeerJvm.echo(first.gate(server.url()));
  }

  @Test
  default void aServerWithNoDirectMemoryAcceptsAndSends() {
    PeerJvm server = cluster().peer(List.of(), List.of("-XX:MaxDirectMemorySize=1m"));
    Node client = cluster().node();
    server.run(ShortagePrograms.TakeDirectMemory.class, server.url());
    assertThat(server.readLine()).isEqualTo("taken");

    Gate gate = client.gate(server.url());
    PeerJvm.echo(gate);
    server.run(Programs.Send.class, client.url(), 50, 100_000);

    await(Payloads.expect(gate.receive(TAG), 50, _ -> 100_000));
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  default void interruptsEndNoLinkAndKeepNoThreadAwake() {
    PeerJvm server = cluster().peer();
    Node client = cluster().node();
    Gate gate = client.gate(server.url());
    PeerJvm.echo(gate);

    server.run(ShortagePrograms.Interrupt.class, client.url());

    await(Payloads.expect(gate.receive(TAG), 100, _ -> 1000));
    assertThat(server.readLine()).isEqualTo("interrupted");
    PeerJvm.echo(gate);
    PeerJvm.echo(cluster().node().gate(server.url()));
    assertIdle(server);
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  default void noDescriptorOfANodeWouldOutliveAnExec() {
    PeerJvm child = cluster().peer();

    child.run(ShortagePrograms.ListInheritable.class, child.url());

    assertThat(child.readLine()).isEqualTo("[]");
  }

  @Test
  @Tag("full")
  default void aHeapOf64MebibytesServes500StreamingClients() {
    assumeFalse(driver().equals("ibverbs"), "the software HCA cannot take 500 senders at once");
    PeerJvm server = cluster().peer(List.of(), List.of("-Xmx64m"));
    server.run(ShortagePrograms.EchoStreams.class, server.url());
    List<Gate> gates = new ArrayList<>();
    for (int i = 0; i < 500; i++) {
      Node client = cluster().node("spin=0us", "shm.ring=64k");
      gates.add(client.gate(server.url()));
      PeerJvm.echo(gates.getLast());
    }

    await(Flux.fromIterable(gates).flatMap(ShortageContract::stream, gates.size()).then());

    PeerJvm.echo(gates.getFirst());
  }

  private static Mono<Void> stream(Gate gate) {
    // Few messages are unread at a time, so the heap that the server needs is that of its links.
    return Mono.defer(
            () ->
                Mono.when(
                    gate.send(TAG, Payloads.stream(2, _ -> 12_000)),
                    Payloads.expect(gate.receive(TAG), 2, _ -> 12_000)))
        .repeat(9)
        .then();
  }

  private static Mono<Void> greet(Node client, PeerJvm server) {
    Gate gate = client.gate(server.url());
    return gate.send(TAG, new byte[1]).then(gate.flush());
  }

  private static void assertIdle(PeerJvm peer) {
    awaitThat(
        "the peer uses little processor time",
        () -> {
          Duration before = peer.handle().info().totalCpuDuration().orElseThrow();
          Cluster.pause(Duration.ofMillis(300));
          Duration after = peer.handle().info().totalCpuDuration().orElseThrow();
          return after.minus(before).toMillis() <= 30;
        });
  }
}
