package io.nm4j.cli.bench;

import io.nm4j.Gate;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import reactor.core.publisher.Flux;

/** A stream from the leader to the other side, which acknowledges the last message. */
final class MessageStream implements Workload {
  private static final long DATA = 1;
  private static final long ACK = 2;

  /** Above this size an encoder writes to a temporary buffer, which costs one more copy. */
  private static final int LARGEST_ENCODED = 16 << 10;

  private final Gate peer;
  private final boolean sends;
  private final BenchPlan.Api api;
  private final Payloads payloads;

  /** The same payload repeated, so that the publisher allocates nothing for a message. */
  private final byte[][] batch = new byte[8192][];

  MessageStream(BenchSession session, BenchPlan.Api api, Payloads payloads) {
    this.peer = session.peer();
    this.sends = session.leads();
    this.api = api;
    this.payloads = payloads;
    Arrays.fill(batch, payloads.constant);
  }

  @Override
  public void run(int count) {
    if (sends) {
      send(count);
      peer.receiveOne(ACK).block();
    } else {
      receive(count);
      peer.send(ACK, new byte[0]).block();
    }
  }

  private void send(int count) {
    if (api == BenchPlan.Api.BLOCK) {
      for (int i = 0; i < count; i++) {
        peer.send(DATA, payloads.next()).block();
      }
    } else if (api == BenchPlan.Api.DECODER && payloads.constant.length <= LARGEST_ENCODED) {
      peer.send(DATA, source(count), payloads).block();
    } else {
      peer.send(DATA, source(count)).block();
    }
  }

  /** Counts are powers of two, so a long stream is a whole number of batches. */
  private Flux<byte[]> source(int count) {
    if (payloads.isChecking()) {
      return Flux.range(0, count).map(_ -> payloads.next());
    }
    return count <= batch.length
        ? Flux.fromArray(Arrays.copyOf(batch, count))
        : Flux.fromArray(batch).repeat(count / batch.length - 1);
  }

  private void receive(int count) {
    if (api == BenchPlan.Api.BLOCK) {
      byte[] buffer = new byte[payloads.constant.length];
      MemorySegment segment = MemorySegment.ofArray(buffer);
      for (int i = 0; i < count; i++) {
        peer.receiveInto(DATA, segment).block();
        payloads.read(buffer);
      }
    } else if (api == BenchPlan.Api.DECODER) {
      peer.receive(DATA, payloads).take(count).then().block();
    } else {
      peer.receive(DATA).take(count).doOnNext(m -> payloads.read(m.bytes())).then().block();
    }
  }
}
