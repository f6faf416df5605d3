package io.nm4j.ffi;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class EpollTest {
  private final int[] ready = new int[4];

  @Test
  void aSignalledPipeIsReadyUntilItIsDrainedOrRemoved() {
    try (Epoll epoll = new Epoll();
        CancelPipe quiet = new CancelPipe();
        CancelPipe pipe = new CancelPipe()) {
      epoll.add(quiet.fd());
      epoll.add(pipe.fd());
      assertThat(epoll.poll(ready)).isZero();
      pipe.signal();
      pipe.signal();
      epoll.await(-1);
      assertThat(epoll.poll(ready)).isOne();
      assertThat(epoll.poll(ready)).isOne();
      assertThat(ready[0]).isEqualTo(pipe.fd());
      pipe.drain();
      assertThat(epoll.poll(ready)).isZero();
      pipe.signal();
      epoll.remove(pipe.fd());
      assertThat(epoll.poll(ready)).isZero();
    }
  }

  @Test
  void aSleeperWakesForADescriptorThatWasAddedLater() throws Exception {
    try (Epoll epoll = new Epoll();
        CancelPipe pipe = new CancelPipe()) {
      epoll.await(1_000);
      CompletableFuture<Void> sleeper = CompletableFuture.runAsync(() -> epoll.await(-1));
      epoll.add(pipe.fd());
      pipe.signal();
      sleeper.get(60, SECONDS);
      assertThat(epoll.poll(ready)).isOne();
    }
  }

  @Test
  void aMillionSignalsNeverBlock() {
    try (Epoll epoll = new Epoll();
        CancelPipe pipe = new CancelPipe()) {
      epoll.add(pipe.fd());
      for (int i = 0; i < 1_000_000; i++) {
        pipe.signal();
      }
      pipe.drain();
      assertThat(epoll.poll(ready)).isZero();
    }
  }

  @Test
  void aSignalAfterCloseLeavesTheNextOwnerOfTheNumberAlone() {
    try (Epoll epoll = new Epoll()) {
      CancelPipe closed = new CancelPipe();
      closed.close();
      try (CancelPipe next = new CancelPipe()) {
        epoll.add(next.fd());
        closed.signal();
        closed.close();
        assertThat(epoll.poll(ready)).isZero();
      }
    }
  }

  @Test
  void aFailureNamesTheCallAndTheError() {
    try (Epoll epoll = new Epoll()) {
      assertThatThrownBy(() -> epoll.add(-1))
          .isInstanceOf(NativeException.class)
          .hasMessageContainingAll("epoll_ctl", "errno 9");
    }
  }
}
