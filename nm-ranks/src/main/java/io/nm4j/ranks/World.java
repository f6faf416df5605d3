package io.nm4j.ranks;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.NodeConfig;
import io.nm4j.bridge.NodeAccess;
import io.nm4j.ranks.CallSignature.Call;
import io.nm4j.ranks.launcher.Launcher;
import io.nm4j.ranks.launcher.Launchers;
import io.nm4j.ranks.schedule.AllGather;
import io.nm4j.ranks.schedule.AllToAll;
import io.nm4j.ranks.schedule.Barrier;
import io.nm4j.ranks.schedule.Broadcast;
import io.nm4j.ranks.schedule.Gather;
import io.nm4j.ranks.schedule.Reduction;
import io.nm4j.ranks.schedule.Scatter;
import io.nm4j.ranks.schedule.Schedule;
import io.nm4j.ranks.schedule.SendReceive;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * The ranks of a job, or some of them: what MPI calls a communicator. Safe for any thread. Whoever
 * joins or splits must close the result.
 *
 * {@snippet :
 * try (World world = World.join()) {
 *   long[] sum = world.allReduce(new long[] {world.rank()}, Op.SUM).block();
 * }
 * }
 *
 * <p><b>Order.</b> Every rank must call the same collectives in the same order. A collective gets
 * its position in that order when it is called, starts when it is subscribed to, and allows one
 * subscription. Any number may be in flight, and they may end in any order.
 *
 * <p><b>Ownership.</b> An array that you pass is read until the collective ends or is cancelled,
 * and never written. A part that stays on its rank is returned as the very array that you passed;
 * every other result is new.
 *
 * <p><b>Failure.</b> A collective fails with {@link io.nm4j.PeerLostException} if a rank that it
 * needs dies, with {@link io.nm4j.GateClosedException} if one closes its world first, and with
 * {@link CollectiveException} if the ranks disagree on the call or one cancels it. A rank that
 * already has all it needs may succeed meanwhile. Other collectives carry on if they can.
 */
public final class World implements AutoCloseable {
  /** For {@link #sendReceive}: omits the send or the receive, like {@code MPI_PROC_NULL}. */
  public static final int NO_RANK = -1;

  private final Communicator comm;
  private final boolean ownsJob;
  private final AtomicLong nextSequence = new AtomicLong();

  /** The next sendReceive sequence numbers: first to each rank, then from each rank. */
  private final AtomicLongArray pairSequences;

  World(Communicator comm, boolean ownsJob) {
    this.comm = comm;
    this.ownsJob = ownsJob;
    this.pairSequences = new AtomicLongArray(2 * comm.size);
  }

  /** Joins with the settings of the system properties and the environment. */
  public static World join() {
    return join(NodeConfig.defaults());
  }

  /**
   * Joins the job that {@code nm4j run}, {@code srun}, {@code mpiexec} or {@code mpirun} started,
   * and waits for all its ranks. With no launcher, this is rank 0 of 1. Under one, a process can
   * join once.
   *
   * @throws IllegalStateException if the launcher cannot be reached, or a rank does not join within
   *     {@code join.timeout}
   */
  public static World join(NodeConfig config) {
    Duration timeout = NodeAccess.get().setting(config, "join.timeout", Duration.class);
    try {
      return join(Launchers.connect(System.getenv(), timeout), config);
    } catch (IOException e) {
      throw new IllegalStateException("cannot join the job: " + e.getMessage(), e);
    }
  }

  static World join(Launcher launcher, NodeConfig config) throws IOException {
    try {
      return new World(Job.join(launcher, config), true);
    } catch (IOException | RuntimeException e) {
      launcher.abandon();
      throw e;
    }
  }

  /** This rank, from 0 to {@code size() - 1}. */
  public int rank() {
    return comm.rank;
  }

  /** The number of ranks. */
  public int size() {
    return comm.size;
  }

  /** This rank's node. All its worlds share it, and the one from {@link #join} closes it. */
  public Node node() {
    return comm.job.node;
  }

  /**
   * The gate to a rank, this one included. It is the same object each time, even once it has ended.
   */
  public Gate gate(int rank) {
    return comm.job.gate(comm.jobRankOf(checkRank("rank", rank)));
  }

  /** The rank at the far end of a gate, such as a message's source, or {@link #NO_RANK}. */
  public int rankOf(Gate gate) {
    for (int rank = 0; rank < size(); rank++) {
      if (gate(rank).equals(gate)) {
        return rank;
      }
    }
    return NO_RANK;
  }

  /** Completes once every rank has started it. */
  public Mono<Void> barrier() {
    return collective(CallSignature.of(Call.BARRIER), new Barrier(rank(), size()));
  }

  /** Emits the root's bytes on every rank. Elsewhere {@code bytes} is ignored, and may be null. */
  public Mono<byte[]> broadcast(byte @Nullable [] bytes, int root) {
    byte[] data =
        checkRank("root", root) == rank()
            ? Objects.requireNonNull(bytes, "bytes")
            : Communicator.NO_BYTES;
    return collective(
        CallSignature.of(Call.BROADCAST, root), new Broadcast(rank(), size(), root, data));
  }

  /** Emits every rank's part, in rank order, on the root, and an empty list elsewhere. */
  public Mono<List<byte[]>> gather(byte[] part, int root) {
    long signature = CallSignature.of(Call.GATHER, checkRank("root", root));
    return collective(signature, new Gather(rank(), size(), root, part));
  }

  /**
   * Emits part i of the root's list on rank i. Elsewhere {@code parts} is ignored, and may be null.
   */
  public Mono<byte[]> scatter(@Nullable List<byte[]> parts, int root) {
    List<byte[]> all = checkRank("root", root) == rank() ? onePerRank(parts) : List.of();
    return collective(CallSignature.of(Call.SCATTER, root), new Scatter(rank(), size(), root, all));
  }

  /** Emits every rank's part, in rank order. */
  public Mono<List<byte[]>> allGather(byte[] part) {
    return collective(CallSignature.of(Call.ALL_GATHER), new AllGather(rank(), size(), part));
  }

  /** Sends part i to rank i, and emits the part that each rank had for this one, in rank order. */
  public Mono<List<byte[]>> allToAll(List<byte[]> parts) {
    return collective(
        CallSignature.of(Call.ALL_TO_ALL), new AllToAll(rank(), size(), onePerRank(parts)));
  }

  /**
   * Combines the arrays of all ranks, element by element. Emits the result on the root, with the
   * same bits as {@link #allReduce(int[], Op)} gives, and an empty array elsewhere.
   */
  public Mono<int[]> reduce(int[] values, Op op, int root) {
    return reduce(op.on(values), op, root);
  }

  /** Like {@link #reduce(int[], Op, int)}. */
  public Mono<long[]> reduce(long[] values, Op op, int root) {
    return reduce(op.on(values), op, root);
  }

  /** Like {@link #reduce(int[], Op, int)}. */
  public Mono<float[]> reduce(float[] values, Op op, int root) {
    return reduce(op.on(values), op, root);
  }

  /** Like {@link #reduce(int[], Op, int)}. */
  public Mono<double[]> reduce(double[] values, Op op, int root) {
    return reduce(op.on(values), op, root);
  }

  /**
   * Combines the arrays of all ranks, element by element, and emits the result. The order of the
   * operations depends on the number of ranks alone, so it has the same bits on every rank and in
   * every run.
   */
  public Mono<int[]> allReduce(int[] values, Op op) {
    return allReduce(op.on(values), op);
  }

  /** Like {@link #allReduce(int[], Op)}. */
  public Mono<long[]> allReduce(long[] values, Op op) {
    return allReduce(op.on(values), op);
  }

  /** Like {@link #allReduce(int[], Op)}. */
  public Mono<float[]> allReduce(float[] values, Op op) {
    return allReduce(op.on(values), op);
  }

  /** Like {@link #allReduce(int[], Op)}. */
  public Mono<double[]> allReduce(double[] values, Op op) {
    return allReduce(op.on(values), op);
  }

  /** Emits the combination of the arrays of ranks 0 to this one, element by element. */
  public Mono<int[]> scan(int[] values, Op op) {
    return scan(op.on(values), op);
  }

  /** Like {@link #scan(int[], Op)}. */
  public Mono<long[]> scan(long[] values, Op op) {
    return scan(op.on(values), op);
  }

  /** Like {@link #scan(int[], Op)}. */
  public Mono<float[]> scan(float[] values, Op op) {
    return scan(op.on(values), op);
  }

  /** Like {@link #scan(int[], Op)}. */
  public Mono<double[]> scan(double[] values, Op op) {
    return scan(op.on(values), op);
  }

  /**
   * Sends to one rank while receiving from another, so that a ring of ranks cannot deadlock. Only
   * those ranks take part: the nth call that sends to a rank matches that rank's nth call that
   * receives from this one. Emits the received bytes, an array that is empty if the source is
   * {@link #NO_RANK}. If it fails or is cancelled, so that a message is left undelivered, the
   * matching call fails too.
   */
  public Mono<byte[]> sendReceive(byte[] bytes, int destination, int source) {
    Objects.requireNonNull(bytes, "bytes");
    boolean sends = destination != NO_RANK && checkRank("destination", destination) >= 0;
    boolean receives = source != NO_RANK && checkRank("source", source) >= 0;
    return new CollectiveMono<>(
        comm,
        receives ? ~pairSequences.getAndIncrement(size() + source) : Envelope.NO_SEQUENCE,
        sends ? ~pairSequences.getAndIncrement(destination) : Envelope.NO_SEQUENCE,
        CallSignature.of(Call.SEND_RECEIVE),
        new SendReceive(rank(), size(), bytes, destination, source),
        received -> received);
  }

  /**
   * Makes a world of the ranks that give the same color, ordered by key and then by their rank
   * here. It has its own order of collectives. With a negative color a rank joins none, and the
   * result is empty. A rank whose split fails or is cancelled has left the new world, so
   * collectives on it fail on the ranks whose split succeeded.
   */
  public Mono<World> split(int color, int key) {
    var split = new CommunicatorSplit(comm, color, key);
    long sequence = nextSequence.getAndIncrement();
    return new CollectiveMono<List<byte[]>, World>(
            comm,
            sequence,
            sequence,
            CallSignature.of(Call.SPLIT),
            new AllGather(rank(), size(), split.encodeEntry()),
            entries -> color < 0 ? null : new World(split.createCommunicator(entries), false))
        .onAbandoned(split::abandon);
  }

  /**
   * Leaves, and fails this rank's pending collectives. It is not a barrier. Closing the world from
   * {@link #join} also closes those split from it, and the node as {@link Node#close} does. It may
   * be called again.
   */
  @Override
  public void close() {
    if (ownsJob) {
      comm.job.close();
    } else {
      comm.loop.execute(() -> comm.job.watchdog.close(comm));
    }
  }

  Job job() {
    return comm.job;
  }

  @Override
  public String toString() {
    return "rank " + rank() + " of " + size();
  }

  private <A> Mono<A> reduce(Reduction<A> values, Op op, int root) {
    long signature = CallSignature.of(Call.REDUCE, checkRank("root", root), values, op);
    return collective(signature, values.reduce(rank(), size(), root));
  }

  private <A> Mono<A> allReduce(Reduction<A> values, Op op) {
    long signature = CallSignature.of(Call.ALL_REDUCE, 0, values, op);
    return collective(signature, values.reduce(rank(), size(), Reduction.EVERY_RANK));
  }

  private <A> Mono<A> scan(Reduction<A> values, Op op) {
    return collective(CallSignature.of(Call.SCAN, 0, values, op), values.scan(rank(), size()));
  }

  private <T> Mono<T> collective(long signature, Schedule<T> schedule) {
    long sequence = nextSequence.getAndIncrement();
    return new CollectiveMono<T, T>(
        comm, sequence, sequence, signature, schedule, result -> result);
  }

  private int checkRank(String role, int rank) {
    if (rank < 0 || rank >= size()) {
      throw new IllegalArgumentException(
          "the %s is %d, but this world has ranks 0 to %d".formatted(role, rank, size() - 1));
    }
    return rank;
  }

  private List<byte[]> onePerRank(@Nullable List<byte[]> parts) {
    if (Objects.requireNonNull(parts, "parts").size() != size()) {
      throw new IllegalArgumentException(
          "there are %d parts for %d ranks; give each rank one".formatted(parts.size(), size()));
    }
    return List.copyOf(parts);
  }
}
