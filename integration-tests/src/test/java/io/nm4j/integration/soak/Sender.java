package io.nm4j.integration.soak;

import io.nm4j.Encoder;
import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.PeerLostException;
import io.nm4j.RegisteredBuffer;
import io.nm4j.WritableView;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Sends a {@link Plan} on one tag until it is told to finish. Runs on a thread of its own. */
final class Sender {
  /** What a source is filled with as soon as the promises allow. It must never arrive. */
  private static final byte MARKER = 0x5a;

  private static final Encoder<byte[]> COPY =
      new Encoder<>() {
        @Override
        public int size(byte[] value) {
          return value.length;
        }

        @Override
        public void encode(byte[] value, WritableView message) {
          message.copyFrom(0, value, 0, value.length);
        }
      };

  private final Node node;
  private final Gate gate;
  private final long tag;
  private final Plan plan;
  private final SplittableRandom random;
  private final AtomicLong completed = new AtomicLong(-1);
  private volatile boolean finishing;
  private volatile long first;

  Sender(Node node, Gate gate, long tag, Plan plan) {
    this.node = node;
    this.gate = gate;
    this.tag = tag;
    this.plan = plan;
    random = new SplittableRandom(plan.seed());
  }

  void finish() {
    finishing = true;
  }

  void run() {
    RegisteredBuffer buffer = node.allocate(Plan.LARGEST);
    try {
      for (long batch = 0; !finishing; first = ++batch * Plan.BATCH) {
        sendBatch(buffer);
        if (random.nextInt(16) == 0) {
          gate.flush().block();
        }
        if (random.nextInt(64) == 0) {
          buffer.close();
          buffer = node.allocate(Plan.LARGEST);
        }
      }
      gate.send(tag, Plan.last(first, completed.get())).block();
    } finally {
      buffer.close();
    }
  }

  @Override
  public String toString() {
    return "the sender on tag %d, in the %s batch from %d"
        .formatted(tag, plan.manner(first), first);
  }

  private void sendBatch(RegisteredBuffer buffer) {
    long start = first;
    Flux<Long> numbers = Flux.range(0, Plan.BATCH).map(i -> start + i);
    Flux<byte[]> messages = numbers.map(number -> plan.message(number, completed.get()));
    Flux<byte[]> source =
        random.nextInt(4) == 0 ? messages.subscribeOn(Schedulers.single()) : messages;
    long end = start + Plan.BATCH - 1;
    switch (plan.manner(start)) {
      case PUBLISHER -> counted(gate.send(tag, source), end).block();
      case ENCODER -> counted(gate.send(tag, source, COPY), end).block();
      case CANCELLED_PUBLISHER -> cancelSoon(counted(gate.send(tag, source), end), 2000);
      case PIPELINED -> numbers.flatMap(this::sendFromHeap, 1 + random.nextInt(8)).blockLast();
      case BLOCKING, CANCELLED_SENDS -> {
        for (long number = start; number <= end; number++) {
          sendAndReuse(number, buffer);
        }
      }
    }
  }

  private Mono<Void> sendFromHeap(long number) {
    byte[] bytes = plan.message(number, completed.get());
    return counted(
        switch ((int) (number % 5)) {
          case 0 -> gate.send(tag, ByteBuffer.wrap(bytes));
          case 1 -> gate.sendUrgent(tag, bytes);
          default -> gate.send(tag, bytes);
        },
        number);
  }

  private void sendAndReuse(long number, RegisteredBuffer buffer) {
    MemorySegment source = MemorySegment.ofArray(plan.message(number, completed.get()));
    boolean allocated = random.nextBoolean();
    if (allocated) {
      long offset = random.nextLong(Plan.LARGEST - source.byteSize() + 1);
      source = buffer.segment().asSlice(offset, source.byteSize()).copyFrom(source);
    }
    Mono<Void> send = counted(gate.send(tag, source), number);
    if (!plan.isOptional(number)) {
      send.block();
    } else {
      cancelSoon(send, 300);
      if (allocated) {
        buffer.onIdle().block();
      }
    }
    source.fill(MARKER);
  }

  private Mono<Void> counted(Mono<Void> send, long number) {
    return send.doOnSuccess(_ -> completed.accumulateAndGet(number, Math::max));
  }

  /** If the send fails instead, so will the next one that is waited for. */
  private void cancelSoon(Mono<Void> send, int mostMicros) {
    Disposable pending =
        send.onErrorComplete(PeerLostException.class).subscribe(null, SoakPeer::fail);
    if (random.nextInt(4) != 0 && !pending.isDisposed()) {
      LockSupport.parkNanos(random.nextLong(1000L * mostMicros));
    }
    pending.dispose();
  }
}
