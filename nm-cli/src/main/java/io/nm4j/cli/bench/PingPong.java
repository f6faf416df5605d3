package io.nm4j.cli.bench;

import io.nm4j.Gate;
import io.nm4j.ranks.Op;
import io.nm4j.ranks.World;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Round trips, one at a time, in each style of the API. The leader sends first. */
record PingPong(
    Gate peer,
    boolean leads,
    @Nullable World world,
    BenchPlan.Api api,
    Payloads payloads,
    RoundTripTimer timer)
    implements Workload {
  private static final long PING = 1;

  @Override
  public void run(int count) {
    switch (api) {
      case DECODER -> pipeline(count);
      case MESSAGE -> sendForEach(count);
      case BLOCK -> blocking(count);
      case ALLREDUCE -> allReduce(Objects.requireNonNull(world, "allReduce needs a job"), count);
      case SEGMENT, BUFFER -> throw new IllegalStateException(api + " has a workload of its own");
    }
  }

  /** Each received message is mapped to a reply, and that {@code Flux} is what is sent. */
  private void pipeline(int count) {
    Flux<byte[]> replies =
        peer.receive(
            PING,
            view -> {
              payloads.decode(view);
              timer.mark();
              return payloads.next();
            });
    if (leads) {
      peer.send(PING, payloads.next()).block();
    }
    peer.send(PING, replies.take(leads ? count - 1 : count), payloads).block();
    if (leads) {
      payloads.read(receive());
    }
  }

  private void sendForEach(int count) {
    var done = new CompletableFuture<Boolean>();
    var errors = new SendErrorSubscriber(done);
    if (leads) {
      peer.send(PING, payloads.next()).block();
    }
    peer.receive(PING)
        .take(leads ? count - 1 : count)
        .subscribe(
            message -> {
              payloads.read(message.bytes());
              peer.send(PING, payloads.next()).subscribe(errors);
              timer.mark();
            },
            done::completeExceptionally,
            () -> done.complete(true));
    done.join();
    if (leads) {
      payloads.read(receive());
    }
  }

  private void blocking(int count) {
    for (int i = 0; i < count; i++) {
      if (!leads) {
        payloads.read(receive());
      }
      peer.send(PING, payloads.next()).block();
      timer.mark();
      if (leads) {
        payloads.read(receive());
      }
    }
  }

  private void allReduce(World world, int count) {
    long[] values = new long[payloads.constant.length / Long.BYTES];
    Arrays.fill(values, world.rank() + 1);
    for (int i = 0; i < count; i++) {
      long[] sums = result(world.allReduce(values, Op.SUM));
      if (payloads.isChecking() && !Arrays.stream(sums).allMatch(sum -> sum == 1 + 2)) {
        throw new IllegalStateException("allReduce gave a wrong sum");
      }
      timer.mark();
    }
  }

  private byte[] receive() {
    return result(peer.receiveOne(PING)).bytes();
  }

  private static <T> T result(Mono<T> mono) {
    return Objects.requireNonNull(mono.block());
  }

  /** One subscriber for all the sends, as it keeps no state. */
  private record SendErrorSubscriber(CompletableFuture<?> round) implements CoreSubscriber<Void> {
    @Override
    public void onSubscribe(Subscription subscription) {
      subscription.request(1);
    }

    @Override
    public void onNext(Void nothing) {}

    @Override
    public void onError(Throwable error) {
      round.completeExceptionally(error);
    }

    @Override
    public void onComplete() {}
  }
}
