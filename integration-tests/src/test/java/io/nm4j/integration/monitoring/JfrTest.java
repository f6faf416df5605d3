package io.nm4j.integration.monitoring;

import static io.nm4j.integration.contract.Cluster.await;
import static io.nm4j.integration.contract.Cluster.awaitThat;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.Gate;
import io.nm4j.integration.contract.BlockedEngine;
import io.nm4j.integration.contract.Cluster;
import io.nm4j.integration.contract.LogCapture;
import io.nm4j.integration.contract.PeerJvm;
import io.nm4j.ranks.World;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class JfrTest {
  private final Cluster cluster = new Cluster(_ -> Map.of("drivers", "tcp"), 1);

  @TempDir Path directory;

  @AfterEach
  void close() {
    cluster.close();
  }

  @Test
  void aRecordingHoldsEachTypeOfEvent() throws Exception {
    Path file = directory.resolve("nm4j.jfr");
    try (Recording recording = new Recording();
        LogCapture log = new LogCapture()) {
      recording.start();
      Cluster.Pair pair = cluster.pair("tag.window=32k", "watchdog.threshold=200ms");
      await(Mono.when(pair.toB().send(1, new byte[100_000]), pair.toA().receiveOne(1)));
      var sends =
          Flux.range(0, 8).concatMap(_ -> pair.toB().send(2, new byte[8000])).then().toFuture();
      awaitThat("a stall", () -> pair.toB().counters().get("credit.stalls") > 0);
      await(Mono.when(pair.toA().receive(2).take(8), Mono.fromFuture(sends)));
      try (var _ = new BlockedEngine(pair.a())) {
        awaitThat("a block", () -> !pair.a().health().isHealthy());
        awaitThat(
            "its log",
            () ->
                log.lines(pair.a()).stream().reduce("", (_, last) -> last).contains("has blocked"));
      }
      awaitThat("its end", () -> log.lines(pair.a()).getLast().contains("runs again"));
      pair.toB().close();
      try (World world = World.join()) {
        await(world.barrier());
      }
      recording.dump(file);
    }

    List<RecordedEvent> events = RecordingFile.readAllEvents(file);
    assertThat(values(events, "nm4j.Gate", "kind")).contains("connected", "closed");
    assertThat(values(events, "nm4j.Rendezvous", "bytes")).contains(100_000L);
    assertThat(values(events, "nm4j.CreditStall", "tag")).contains(2L);
    assertThat(values(events, "nm4j.EngineBlocked", "blockedThread")).isNotEmpty();
    assertThat(values(events, "nm4j.Collective", "call").toString()).contains("barrier");
  }

  @Test
  void noEventClassIsLoadedWithoutARecording() throws Exception {
    Path classes = directory.resolve("classes.log");
    talkTo(cluster.peer(List.of(), List.of("-Xlog:class+load:file=" + classes)));
    assertThat(Files.readString(classes))
        .contains("io.nm4j.core.log.Trace ")
        .doesNotContain("JfrEvents", "jdk.jfr.Event ");
  }

  @Test
  void aNodeRunsOnARuntimeWithoutJfr() throws Exception {
    assertThat(
            talkTo(
                cluster.peer(
                    List.of(), List.of("--limit-modules=java.se,jdk.net,jdk.unsupported"))))
        .noneMatch(line -> line.contains("jfr"));
  }

  private List<String> talkTo(PeerJvm peer) throws Exception {
    Gate gate = cluster.node().gate(peer.url());
    await(gate.send(1, new byte[1]).then(gate.flush()));
    return peer.finish();
  }

  private static List<Object> values(List<RecordedEvent> events, String type, String field) {
    return events.stream()
        .filter(event -> event.getEventType().getName().equals(type))
        .map(event -> event.<Object>getValue(field))
        .toList();
  }
}
