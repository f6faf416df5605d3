package io.nm4j.srq;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.softhca.Profile;
import io.nm4j.srq.SimulatedPort.Connection;
import io.nm4j.srq.SimulatedPort.Received;
import io.nm4j.verbs.AsyncEvent;
import io.nm4j.verbs.Status;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReceivePoolTest {
  private static final int ENTRIES = 512;

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aFewRecycledBuffersCarryALongStreamInOrder(boolean srq) {
    var port = new SimulatedPort(srq ? Profile.ROCE : Profile.NO_SRQ, 4, ENTRIES);
    assertThat(port.pool.sharedQueue() != null).isEqualTo(srq);
    port.send(port.connect(), 0, 100);
    List<Long> values = new ArrayList<>();
    for (int round = 0; round < 100; round++) {
      List<Received> received = port.pollAll();
      received.forEach(one -> values.add(one.value()));
      port.recycle(received);
      port.pool.repost();
      port.settle();
    }
    assertThat(values).isEqualTo(LongStream.range(0, 100).boxed().toList());
  }

  @Test
  void connectionsShareEveryBufferOfAnSrqAndWaitWhenItIsEmpty() {
    // More buffers than one post takes.
    var port = new SimulatedPort(Profile.ROCE, 40, ENTRIES);
    assertThat(port.pool.nextDepth()).isZero();
    port.send(port.connect(), 0, 30);
    port.send(port.connect(), 30, 45);
    List<Received> received = port.pollAll();
    assertThat(received).extracting(Received::buffer).hasSize(40).doesNotHaveDuplicates();

    port.recycle(received.subList(0, 3));
    port.settle();
    assertThat(port.pollAll()).as("before the repost").isEmpty();
    port.pool.repost();
    port.settle();
    assertThat(port.pollAll()).extracting(Received::value).containsExactly(40L, 41L, 42L);
  }

  @Test
  void aFailedReceiveReturnsItsBufferToTheSrq() {
    var port = new SimulatedPort(Profile.ROCE, 1, ENTRIES);
    port.sendOversized(port.connect());
    List<Received> failed = port.pollAll();
    assertThat(failed).extracting(Received::status).containsExactly(Status.LOCAL_LENGTH_ERROR);
    port.recycle(failed);
    port.pool.repost();
    port.send(port.connect(), 7, 8);
    assertThat(port.pollAll()).extracting(Received::value).containsExactly(7L);
  }

  @Test
  void theSrqLimitEventIsArmedAgainEachTime() {
    var port = new SimulatedPort(Profile.ROCE, 2, ENTRIES);
    Connection connection = port.connect();
    for (int times = 1; times <= 2; times++) {
      port.send(connection, 0, 1);
      assertThat(port.device.nextEvent()).isNull();
      port.send(connection, 1, 2);
      assertThat(port.device.nextEvent().type()).isEqualTo(AsyncEvent.Type.SRQ_LIMIT_REACHED);
      port.recycle(port.pollAll());
      port.pool.repost();
      port.pool.limitReached();
      assertThat(port.counters.counter("ibverbs.srq.low").get()).isEqualTo(times);
    }
  }

  @Test
  void privateSharesShrinkToOneAndNoBufferIsInTwoQueues() {
    var port = new SimulatedPort(Profile.NO_SRQ, 200, ENTRIES);
    List<Integer> depths = new ArrayList<>();
    List<Received> received = new ArrayList<>();
    for (int depth; depths.size() <= 200 && (depth = port.pool.nextDepth()) > 0; ) {
      depths.add(depth);
      port.send(port.connect(), 0, depth);
      received.addAll(port.pollAll());
    }
    assertThat(depths).startsWith(8).endsWith(1).isSortedAccordingTo((a, b) -> b - a);
    assertThat(received).extracting(Received::buffer).hasSize(200).doesNotHaveDuplicates();
  }

  @Test
  void aFailedQueuePairKeepsItsPrivateBuffersUntilItIsDetached() {
    var port = new SimulatedPort(Profile.NO_SRQ, 1, ENTRIES);
    Connection connection = port.connect();
    port.sendOversized(connection);
    List<Received> failed = port.pollAll();
    assertThat(failed).extracting(Received::status).containsExactly(Status.LOCAL_LENGTH_ERROR);
    port.recycle(failed);
    port.settle();
    assertThat(port.pollAll()).as("a reposted buffer would be flushed").isEmpty();
    assertThat(port.pool.nextDepth()).isZero();

    connection.receiver().close();
    port.pool.detach(connection.receiver());
    port.send(port.connect(), 7, 8);
    assertThat(port.pollAll()).extracting(Received::value).containsExactly(7L);
  }

  @Test
  void anSrqGrowsOnItsLimitEventUpToItsMost() {
    var port = new SimulatedPort(Profile.ROCE, 8, 20, ENTRIES);
    Connection connection = port.connect();
    port.send(connection, 0, 30);
    assertThat(port.pool.share(connection.receiver(), 1)).isEqualTo(4);

    port.pool.limitReached();
    port.pool.limitReached();
    port.settle();

    assertThat(port.pollAll())
        .extracting(Received::value)
        .isEqualTo(LongStream.range(0, 20).boxed().toList());
    assertThat(port.pool.share(connection.receiver(), 1)).isEqualTo(10);
  }

  @Test
  void privateSharesStayWholeWhileThePoolCanGrow() {
    var port = new SimulatedPort(Profile.NO_SRQ, 150, 1024, ENTRIES);
    for (int i = 0; i < 40; i++) {
      assertThat(port.pool.share(port.connect().receiver(), i)).isEqualTo(8);
    }
  }
}
