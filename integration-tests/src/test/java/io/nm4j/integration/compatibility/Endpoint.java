package io.nm4j.integration.compatibility;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.integration.contract.Payloads;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import reactor.core.publisher.Mono;

/** One side of a {@link Scenario}. It has its own checks, since the release brings no AssertJ. */
record Endpoint(Node node, Gate gate) {
  static final Duration TIMEOUT = Duration.ofSeconds(60);
  private static final long BARRIER = -2;

  enum Memory {
    HEAP,
    NATIVE,
    ALLOCATED
  }

  /** Allocated memory is freed when the node closes. */
  MemorySegment allocate(Memory kind, int size) {
    return switch (kind) {
      case HEAP -> MemorySegment.ofArray(new byte[size]);
      case NATIVE -> Arena.ofAuto().allocate(size);
      case ALLOCATED -> node.allocate(size).segment().asSlice(0, size);
    };
  }

  /** Returns once the peer has called it too. */
  void barrier() {
    await(gate.send(BARRIER, new byte[0]).then(gate.receiveOne(BARRIER)));
  }

  static <T> T await(Mono<T> operation) {
    return operation.block(TIMEOUT);
  }

  static MemorySegment payload(int number, int size) {
    return MemorySegment.ofArray(Payloads.of(number, size));
  }

  static void checkPayload(int number, int size, MemorySegment found) {
    long at = payload(number, size).mismatch(found);
    check(
        at < 0,
        "message %d has %d bytes of %d, and differs at byte %d"
            .formatted(number, found.byteSize(), size, at));
  }

  static void expectFailure(Class<? extends Throwable> type, Mono<?> operation) {
    boolean failed = await(operation.then(Mono.just(false)).onErrorReturn(type, true));
    check(failed, "the operation did not fail with " + type.getSimpleName());
  }

  static void check(boolean condition, String problem) {
    if (!condition) {
      throw new AssertionError(problem);
    }
  }
}
