package io.nm4j;

import static io.nm4j.Pair.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import reactor.core.publisher.Flux;

class ManyWindowsTest {
  @OnEveryDriver
  void aWindowWorksAsSoonAsItHasAHandle(String driver) {
    try (Pair pair = Pair.over(driver);
        RegisteredBuffer buffer = pair.b.allocate(4096)) {
      for (int i = 0; i < 300; i++) {
        assertThat(pair.toB.window(buffer.exposeReadOnly().handle()).get(0, 8).block(PATIENCE))
            .hasSize(8);
      }
    }
  }

  @OnEveryDriver
  void closingABufferEndsAllItsWindowsAndFreesIt(String driver) {
    try (Pair pair = Pair.over(driver)) {
      RegisteredBuffer buffer = pair.b.allocate(4096);
      List<Window> windows =
          IntStream.range(0, 20_000).mapToObj(_ -> buffer.exposeWritable()).toList();
      Flux<RemoteWindow> used =
          Flux.fromIterable(windows).take(200).map(window -> pair.toB.window(window.handle()));
      assertThat(
              used.flatMap(remote -> remote.fetchAndAdd(0, 1)).distinct().count().block(PATIENCE))
          .isEqualTo(200);

      buffer.close();

      assertThat(pair.b.counters()).containsEntry("buffers.bytes", 0L);
      assertThat(buffer.segment().scope().isAlive()).isFalse();
      Flux<Boolean> refused =
          used.flatMap(
              remote ->
                  remote
                      .get(0, 8)
                      .thenReturn(false)
                      .onErrorReturn(IllegalStateException.class, true));
      assertThat(refused.collectList().block(PATIENCE)).hasSize(200).containsOnly(true);
    }
  }
}
