package io.nm4j.ranks.launcher;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nm4j.Connection;
import io.nm4j.Message;
import io.nm4j.Node;
import io.nm4j.NodeConfig;
import io.nm4j.PeerLostException;
import io.nm4j.core.log.Log;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

/**
 * Stands in for a launcher: rank 0 is a service at a known address, and gives each rank what all
 * have published. The ranks use a node of their own for that, which they close once they have
 * joined.
 *
 * <p>A rank's first message is its number and the job's size. At each fence it sends a line for
 * each new value, and gets every rank's lines: {@code KEY-RANK VALUE}.
 */
final class RendezvousLauncher implements Launcher {
  private static final Duration RETRY = Duration.ofMillis(200);

  /**
   * Where rank 0 listens: on the first free port of a range. The name tells jobs on nearby ports
   * apart.
   */
  record Address(String host, int firstPort, int lastPort, String service) {
    String url(int port) {
      return "nm4j://%s:%d/%s"
          .formatted(host.contains(":") ? "[" + host + "]" : host, port, service);
    }
  }

  private record Caller(Connection connection, String introduction) {}

  private final int rank;
  private final int size;
  private final Deadline deadline;
  private final Node node;
  private final Map<String, String> values = new HashMap<>();
  private final StringBuilder unsent = new StringBuilder();

  /** Rank 0 has one to each other rank, and they have one to it. */
  private final Map<Integer, Connection> connections = new TreeMap<>();

  RendezvousLauncher(Address address, int rank, int size, Deadline deadline, NodeConfig config)
      throws IOException {
    this.rank = rank;
    this.size = size;
    this.deadline = deadline;
    String ports = address.firstPort + "-" + address.lastPort;
    try {
      node =
          Node.open(
              config
                  .with("drivers", "tcp")
                  .with("tcp.address", rank == 0 ? "*" : "loopback")
                  .with("tcp.port", rank == 0 ? ports : "0"));
    } catch (IllegalStateException e) {
      throw new IOException(e.getMessage(), e);
    }
    try {
      if (rank == 0) {
        admitAll(address);
      } else {
        call(address);
      }
    } catch (IOException | RuntimeException e) {
      abandon(String.valueOf(e.getMessage()));
      throw e;
    }
  }

  @Override
  public int rank() {
    return rank;
  }

  @Override
  public int size() {
    return size;
  }

  @Override
  public int localSize() {
    return 0;
  }

  @Override
  public void put(String key, String value) {
    unsent.append(key).append('-').append(rank).append(' ').append(value).append('\n');
  }

  @Override
  public void fence() throws IOException {
    String lines = unsent.toString();
    unsent.setLength(0);
    if (rank != 0) {
      send(0, lines);
    }
    StringBuilder all = new StringBuilder(rank == 0 ? lines : "");
    for (int other : connections.keySet()) {
      all.append(text(await(other, connection(other).receiveOne())));
    }
    for (int other = 1; rank == 0 && other < size; other++) {
      send(other, all.toString());
    }
    all.toString()
        .lines()
        .map(line -> line.split(" ", 2))
        .forEach(it -> values.put(it[0], it[it.length - 1]));
  }

  @Override
  public String get(int owner, String key) throws IOException {
    String value = values.get(key + "-" + owner);
    if (value == null) {
      throw new IOException("rank %d published no %s".formatted(owner, key));
    }
    return value;
  }

  @Override
  public void joined() {
    close();
  }

  @Override
  public void close() {
    try {
      node.close();
    } catch (PeerLostException _) {
      // A rank that missed the last answer reports that itself.
    }
  }

  private void admitAll(Address address) throws IOException {
    BlockingQueue<Caller> callers = new LinkedBlockingQueue<>();
    node.listen(address.service)
        .flatMap(
            it -> it.receiveOne().map(first -> new Caller(it, text(first))).onErrorComplete(),
            Integer.MAX_VALUE)
        .onErrorComplete()
        .subscribe(callers::add);
    BitSet absent = new BitSet();
    absent.set(1, size);
    while (!absent.isEmpty()) {
      Caller caller;
      try {
        caller = callers.poll(deadline.millisLeft(), TimeUnit.MILLISECONDS);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new InterruptedIOException("interrupted while waiting for the other ranks");
      }
      if (caller == null) {
        throw deadline.timeoutError(RankNames.of(absent) + " did not join");
      }
      int claimed =
          absent.stream()
              .filter(it -> introduction(it).equals(caller.introduction))
              .findAny()
              .orElse(-1);
      connections.put(claimed, caller.connection);
      if (claimed < 0) {
        throw new IOException(
            "a process joined as %s, but the job has %d ranks and lacked only %s; give each its own rank, and all one size"
                .formatted(Log.escape(caller.introduction), size, RankNames.of(absent)));
      }
      absent.clear(claimed);
    }
  }

  private void call(Address address) throws IOException {
    AtomicReference<String> problem = new AtomicReference<>("no answer");
    AtomicBoolean refused = new AtomicBoolean();
    // The ports race, since whatever holds one of them may never answer.
    List<Mono<Connection>> attempts =
        IntStream.rangeClosed(address.firstPort, address.lastPort)
            .mapToObj(
                port ->
                    node.connect(address.url(port))
                        .doOnError(
                            e -> {
                              boolean refusal =
                                  e instanceof PeerLostException lost && lost.isRefusal();
                              if (refusal || (port == address.firstPort && !refused.get())) {
                                refused.compareAndSet(false, refusal);
                                problem.set(String.valueOf(e.getMessage()));
                              }
                            })
                        .retryWhen(
                            Retry.fixedDelay(
                                Long.MAX_VALUE,
                                port == address.firstPort ? RETRY : RETRY.multipliedBy(3))))
            .toList();
    try {
      connections.put(
          0,
          Objects.requireNonNull(
              Mono.firstWithValue(attempts).block(Duration.ofMillis(deadline.millisLeft()))));
    } catch (IllegalStateException late) {
      throw deadline.timeoutError("rank 0 was not reached (" + problem.get() + ")");
    }
    send(0, introduction(rank));
  }

  /** Tells the ranks that have called why the job will not form. */
  private void abandon(String reason) {
    for (Connection connection : connections.values()) {
      try {
        connection.abort(reason);
      } catch (PeerLostException _) {
        // It needs no telling.
      }
    }
    close();
  }

  private String introduction(int member) {
    return "rank %d of %d".formatted(member, size);
  }

  private Connection connection(int other) {
    return Objects.requireNonNull(connections.get(other));
  }

  private void send(int other, String text) throws IOException {
    var _ = await(other, connection(other).send(text.getBytes(UTF_8)).thenReturn(text));
  }

  private <T> T await(int other, Mono<T> step) throws IOException {
    try {
      return Objects.requireNonNull(step.block(Duration.ofMillis(deadline.millisLeft())));
    } catch (RuntimeException e) {
      throw deadline.millisLeft() == 0
          ? deadline.timeoutError("not all of the " + size + " ranks joined")
          : new IOException("rank %d left while joining: %s".formatted(other, e.getMessage()), e);
    }
  }

  private static String text(Message message) {
    return new String(message.bytes(), UTF_8);
  }
}
