package io.nm4j.ranks;

import io.nm4j.NodeConfig;
import io.nm4j.ranks.launcher.Launcher;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Phaser;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.IntStream;

/** A job whose ranks are real nodes in this process, each with a thread of its own. */
final class LocalJob implements AutoCloseable {
  static final Duration PATIENCE = Duration.ofSeconds(60);

  final List<World> worlds;

  /** How often the ranks have read from their launcher. */
  final AtomicInteger launcherReads = new AtomicInteger();

  LocalJob(int size) {
    this(size, NodeConfig.defaults());
  }

  LocalJob(int size, NodeConfig config) {
    Map<String, String> store = new ConcurrentHashMap<>();
    var fence = new Phaser(size);
    worlds =
        atOnce(
            IntStream.range(0, size).boxed().toList(),
            rank -> {
              try {
                return World.join(new Member(rank, size, store, fence, launcherReads), config);
              } catch (IOException e) {
                throw new UncheckedIOException(e);
              }
            });
  }

  World world(int rank) {
    return worlds.get(rank);
  }

  /** Runs a program on every rank, and returns what each returned. */
  <T> List<T> run(Function<World, T> program) {
    return atOnce(worlds, program);
  }

  static <X, T> List<T> atOnce(List<X> inputs, Function<X, T> program) {
    List<CompletableFuture<T>> running =
        inputs.stream()
            .map(
                input ->
                    CompletableFuture.supplyAsync(
                        () -> program.apply(input), Thread.ofPlatform().daemon()::start))
            .toList();
    return running.stream()
        .map(one -> one.orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS).join())
        .toList();
  }

  @Override
  public void close() {
    worlds.forEach(World::close);
  }

  private record Member(
      int rank, int size, Map<String, String> store, Phaser all, AtomicInteger reads)
      implements Launcher {
    @Override
    public int localSize() {
      return size;
    }

    @Override
    public void put(String key, String value) {
      store.put(key + rank, value);
    }

    @Override
    public void fence() {
      all.arriveAndAwaitAdvance();
    }

    @Override
    public String get(int owner, String key) {
      reads.incrementAndGet();
      return store.get(key + owner);
    }

    @Override
    public void close() {}
  }
}
