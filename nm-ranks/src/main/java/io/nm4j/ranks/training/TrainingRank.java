package io.nm4j.ranks.training;

import io.nm4j.Codec;
import io.nm4j.Gate;
import io.nm4j.Message;
import io.nm4j.ranks.Op;
import io.nm4j.ranks.World;
import java.util.Collections;
import java.util.List;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * A rank that makes the calls which most programs make, so that an AOT cache holds their classes
 * and method profiles. It is part of the library because a JVM accepts a cache only if its class
 * path starts with the one that was recorded.
 */
public final class TrainingRank {
  /** Enough calls for the JVM to profile the methods on their path. */
  private static final int REPETITIONS = 5000;

  private static final int TAG = 1;

  /** One size that is sent eagerly and one that needs a rendezvous. */
  private static final List<Integer> SIZES = List.of(8, 256 << 10);

  private final World world;
  private final Gate next;
  private final Gate previous;

  private TrainingRank(World world) {
    this.world = world;
    next = world.gate((world.rank() + 1) % world.size());
    previous = world.gate((world.rank() + world.size() - 1) % world.size());
  }

  public static void main(String[] args) {
    try (World world = World.join()) {
      var rank = new TrainingRank(world);
      for (int size : SIZES) {
        rank.callEachCollective(new byte[size]);
        rank.passAround(new byte[size]);
      }
      rank.stream();
      for (int i = 0; i < REPETITIONS; i++) {
        world.barrier().block();
        world.allReduce(new double[] {i}, Op.SUM).block();
        rank.passAround(new byte[Long.BYTES]);
      }
    }
  }

  private void callEachCollective(byte[] part) {
    List<byte[]> parts = Collections.nCopies(world.size(), part);
    int count = part.length / Long.BYTES;
    world.broadcast(part, 0).block();
    world.gather(part, 0).block();
    world.scatter(parts, 0).block();
    world.allGather(part).block();
    world.allToAll(parts).block();
    world.reduce(new long[count], Op.MAX, 0).block();
    world.allReduce(new float[count], Op.SUM).block();
    world.scan(new int[count], Op.SUM).block();
    world.sendReceive(part, world.rankOf(next), world.rankOf(previous)).block();
    world.split(0, world.rank()).doOnNext(World::close).block();
  }

  private void passAround(byte[] bytes) {
    Mono.when(next.send(TAG, bytes), previous.receive(TAG).next().map(Message::bytes)).block();
  }

  private void stream() {
    Flux<String> sent =
        Flux.<String>generate(sink -> sink.next("text"))
            .take(REPETITIONS)
            .subscribeOn(Schedulers.boundedElastic());
    Flux<String> received =
        previous
            .receive(TAG + 1, Codec.STRING)
            .take(REPETITIONS)
            .publishOn(Schedulers.parallel())
            .concatMap(Mono::just)
            .flatMap(Mono::just);
    Mono.when(next.send(TAG + 1, sent, Codec.STRING), received).block();
  }
}
