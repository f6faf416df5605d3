package io.nm4j.integration.contract;

import static io.nm4j.integration.contract.Cluster.await;
import static io.nm4j.integration.contract.Cluster.awaitThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.PeerLostException;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

/** For drivers whose links hold descriptors before the peer's engine has answered. */
public interface HalfOpenContract extends Contract {
  @Test
  @Tag("full")
  default void peersThatAreKilledWhileConnectingLeaveNothingInTheSurvivor() {
    Node node = cluster().node("peer.timeout=1h");
    PeerJvm warmUp = cluster().peer();
    PeerJvm.echo(node.gate(warmUp.url()));
    Footprint baseline = Footprint.now();

    PeerJvm dialled = cluster().peer();
    Gate gate = node.gate(dialled.url());
    dialled.stop();
    Footprint undialled = Footprint.now();
    CompletableFuture<Void> sent = gate.send(TAG, new byte[1]).toFuture();
    awaitThat("the dial is under way", () -> !Footprint.now().isWithin(undialled));
    dialled.kill();
    assertThatThrownBy(() -> await(Mono.fromFuture(sent))).isInstanceOf(PeerLostException.class);

    PeerJvm dialler = cluster().peer();
    dialler.url();
    Gate self = node.gate(node.url());
    CompletableFuture<Void> heldUp =
        self.receiveOne(TAG)
            .doOnNext(
                _ -> {
                  dialler.run(Programs.Dial.class, node.url());
                  dialler.readLine();
                  dialler.kill();
                })
            .then()
            .toFuture();
    self.send(TAG, new byte[1]).subscribe();
    await(Mono.fromFuture(heldUp));

    // This caller is behind the dead one in the backlog.
    try (Node later = cluster().node()) {
      await(later.gate(node.url()).send(TAG, new byte[1]));
    }
    awaitThat("back to " + baseline, () -> Footprint.now().isWithin(baseline));
  }
}
