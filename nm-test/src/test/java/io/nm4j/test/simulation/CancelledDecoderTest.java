package io.nm4j.test.simulation;

import static io.nm4j.test.simulation.Traffic.LONG;
import static io.nm4j.test.simulation.Traffic.TAG;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.nm4j.Gate;
import io.nm4j.MessageView;
import io.nm4j.softhca.Profile;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;

class CancelledDecoderTest {
  private static final int SIZE = 2 << 20;

  @Test
  void theArrayThatWasFilledForItGoesToTheNextReceiveAndIsNeverUsedAgain() {
    try (Cluster cluster = new Cluster(1)) {
      SimulatedNode sender = cluster.node(Profile.ROCE);
      SimulatedNode receiver = cluster.node(Profile.ROCE);
      Gate out = sender.gate(receiver);
      Gate in = receiver.gate(sender);
      out.send(TAG, Flux.just(Traffic.bytes(1, SIZE), Traffic.bytes(2, SIZE)))
          .onErrorComplete()
          .subscribe();
      Disposable decoder = in.receive(TAG, MessageView::length).subscribe();
      cluster.await(LONG, () -> in.counters().get("bytes.copied") > 0);
      decoder.dispose();
      cluster.run(Duration.ofMillis(100));
      assertThat(in.counters())
          .containsEntry("bytes.copied", (long) SIZE)
          .containsEntry("messages.received", 0L);

      ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
      long before = threads.getCurrentThreadAllocatedBytes();
      var kept = in.receiveOne(TAG).toFuture();
      Traffic.finish(cluster, List.of(kept));

      assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(SIZE);
      Traffic.finish(cluster, List.of(in.receive(TAG, MessageView::length).next().toFuture()));
      assertThat(Arrays.mismatch(kept.join().bytes(), Traffic.bytes(1, SIZE))).isEqualTo(-1);
    }
  }
}
