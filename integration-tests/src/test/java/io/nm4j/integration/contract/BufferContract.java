package io.nm4j.integration.contract;

import static io.nm4j.integration.contract.Cluster.await;
import static io.nm4j.integration.contract.Cluster.awaitThat;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.nm4j.Gate;
import io.nm4j.RegisteredBuffer;
import io.nm4j.integration.contract.Cluster.Pair;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

/** Messages from and into allocated buffers, and what a cancel leaves of any memory. */
interface BufferContract extends Contract {
  byte OLD = 0x11;
  byte MARKER = 0x5a;

  @Test
  default void aMessageBetweenAllocatedBuffersIsCopiedAsSeldomAsTheDriverAllows() {
    Pair pair = cluster().pair();
    int size = 3_000_001;
    MemorySegment payload = MemorySegment.ofArray(Payloads.of(1, size));
    try (RegisteredBuffer from = pair.a().allocate(size + 100);
        RegisteredBuffer to = pair.b().allocate(size + 100)) {
      MemorySegment source = from.segment().asSlice(33, size).copyFrom(payload);

      await(
          Mono.when(
              pair.toB().send(TAG, source), pair.toA().receiveInto(TAG, to.segment().asSlice(7))));

      assertThat(to.segment().asSlice(7, size).mismatch(payload)).isEqualTo(-1);
      assertThat(to.segment().get(JAVA_BYTE, 7 + size)).isZero();
      long copies =
          switch (driver()) {
            case "ibverbs" -> 0;
            case "shm" -> 1;
            default -> 2;
          };
      assertThat(moved(pair.toB(), "bytes.copied") + moved(pair.toA(), "bytes.copied"))
          .isEqualTo(copies * size);

      var asHeapMessage = pair.toA().receiveOne(TAG).toFuture();
      await(pair.toB().send(TAG, source));
      assertThat(asHeapMessage.join().bytes()).isEqualTo(Payloads.of(1, size));
    }
  }

  @Test
  default void aBufferThatTakesTheAddressOfAClosedOneSendsItsOwnBytes() {
    Pair pair = cluster().pair();
    int size = 100_000;
    try (RegisteredBuffer to = pair.b().allocate(size)) {
      for (int round = 0; round < 8; round++) {
        MemorySegment payload = MemorySegment.ofArray(Payloads.of(round, size));
        try (RegisteredBuffer from = pair.a().allocate(size)) {
          await(
              Mono.when(
                  pair.toB().send(TAG, from.segment().copyFrom(payload)),
                  pair.toA().receiveInto(TAG, to.segment())));
        }
        assertThat(to.segment().mismatch(payload)).isEqualTo(-1);
        awaitThat("the buffer is freed", () -> pair.a().counters().get("buffers.bytes") == 0);
      }
    }
  }

  @Test
  default void aBufferThatIsClosedUnderASendIsFreedAfterIt() {
    Pair pair = cluster().pair();
    RegisteredBuffer from = pair.a().allocate(200_000);
    var sent = pair.toB().send(TAG, from.segment().fill(OLD)).toFuture();

    from.close();

    assertThat(await(pair.toA().receiveOne(TAG)).bytes()).hasSize(200_000).containsOnly(OLD);
    sent.join();
    await(from.onIdle());
    assertThatIllegalStateException().isThrownBy(() -> from.segment().get(JAVA_BYTE, 0));
  }

  @Test
  default void aMarkerWrittenAfterASendIsCancelledIsNeverDelivered() {
    Pair pair = cluster().pair();
    int size = cluster().scaled(16 << 20) + (1 << 20);
    try (RegisteredBuffer from = pair.a().allocate(size);
        RegisteredBuffer to = pair.b().allocate(size);
        Arena arena = Arena.ofShared()) {
      for (MemorySegment source : new MemorySegment[] {from.segment(), arena.allocate(size)}) {
        Disposable send = pair.toB().send(TAG, source.fill(OLD)).subscribe();
        var first = pair.toA().receiveInto(TAG, to.segment().fill((byte) 0)).toFuture();
        awaitBytes(to.segment());

        send.dispose();
        await(from.onIdle());
        source.fill(MARKER);
        await(pair.toB().send(TAG, new byte[] {1, 2, 3}));

        if (first.join() == size) {
          assertThat(to.segment().mismatch(source.fill(OLD))).isEqualTo(-1);
          assertThat(await(pair.toA().receiveOne(TAG)).bytes()).containsExactly(1, 2, 3);
        } else {
          assertThat(to.segment().asSlice(0, first.join()).toArray(JAVA_BYTE))
              .containsExactly(1, 2, 3);
        }
      }
    }
  }

  @Test
  default void aMarkerWrittenAfterAReceiveIsCancelledIsNeverChanged() {
    Pair pair = cluster().pair();
    int size = cluster().scaled(16 << 20) + (1 << 20);
    try (RegisteredBuffer from = pair.a().allocate(size);
        RegisteredBuffer to = pair.b().allocate(size);
        Arena arena = Arena.ofShared()) {
      MemorySegment markers = arena.allocate(size).fill(MARKER);
      MemorySegment second = arena.allocate(size);
      for (MemorySegment target : new MemorySegment[] {to.segment(), arena.allocate(size)}) {
        var sent = pair.toB().send(TAG, from.segment().fill(OLD)).toFuture();
        AtomicBoolean consumed = new AtomicBoolean();
        Disposable receive =
            pair.toA().receiveInto(TAG, target).doOnNext(_ -> consumed.set(true)).subscribe();
        awaitBytes(target);

        receive.dispose();
        if (target.equals(to.segment())) {
          await(to.onIdle());
        }
        target.fill(MARKER);
        await(pair.toA().flush());
        if (!consumed.get()) {
          assertThat(await(pair.toA().receiveInto(TAG, second))).isEqualTo(size);
          assertThat(second.mismatch(from.segment())).isEqualTo(-1);
        }

        sent.join();
        assertThat(target.mismatch(markers)).isEqualTo(-1);
      }
    }
  }

  private static long moved(Gate gate, String counter) {
    return gate.counters().get(counter);
  }

  /** Spins, since a sleep would miss the middle of the transfer. */
  private static void awaitBytes(MemorySegment target) {
    long deadline = System.nanoTime() + Cluster.PATIENCE.toNanos();
    while (target.get(JAVA_BYTE, 0) != OLD) {
      assertThat(System.nanoTime() - deadline).as("time left for the first byte").isNegative();
    }
  }
}
