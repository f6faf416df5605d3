package io.nm4j.ranks;

import static io.nm4j.ranks.schedule.Reduction.EVERY_RANK;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.NodeConfig;
import io.nm4j.bridge.NodeAccess;
import io.nm4j.ranks.CallSignature.Call;
import io.nm4j.ranks.launcher.Launcher;
import io.nm4j.ranks.launcher.Launchers;
import io.nm4j.ranks.schedule.AllGather;
import io.nm4j.ranks.schedule.AllToAll;
import io.nm4j.ranks.schedule.AnnouncedBroadcast;
import io.nm4j.ranks.schedule.Barrier;
import io.nm4j.ranks.schedule.Gather;
import io.nm4j.ranks.schedule.NewArrays;
import io.nm4j.ranks.schedule.Scatter;
import io.nm4j.ranks.schedule.Schedule;
import io.nm4j.ranks.schedule.SendReceive;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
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
 * every other result is new. A segment may be a heap array, native memory that any thread may use,
 * or part of an allocated buffer. It belongs to the call until that ends or is cancelled. After a
 * failure a target's content is undefined, and RDMA may still write to an allocated buffer until
 * its {@link io.nm4j.RegisteredBuffer#onIdle}. Bad arguments throw {@link IllegalArgumentException}
 * from the call itself, which then has no place in the order.
 *
 * <p><b>Failure.</b> A collective fails with {@link io.nm4j.PeerLostException} if a rank that it
 * needs dies, with {@link io.nm4j.GateClosedException} if one closes its world first, and with
 * {@link CollectiveException} if the ranks disagree on the call or one cancels it. A rank that
 * already has all it needs may succeed meanwhile. Other collectives carry on if they can. After a
 * loss, {@link #shrink} gives a world of the survivors.
 */
public final class World implements AutoCloseable {
  /** In place of a rank: omits a send or a receive, like {@code MPI_PROC_NULL}. */
  public static final int NO_RANK = -1;

  /** For a receive or a probe: matches every rank. */
  public static final int ANY_SOURCE = -2;

  /** For a receive or a probe: matches every tag. */
  public static final int ANY_TAG = -1;

  private final Communicator comm;
  private final SegmentCollectives segments;
  private final boolean ownsJob;

  /** The next sendReceive sequence numbers: first to each rank, then from each rank. */
  private final AtomicLongArray pairSequences;

  World(Communicator comm, boolean ownsJob) {
    this.comm = comm;
    this.ownsJob = ownsJob;
    segments = new SegmentCollectives(comm);
    this.pairSequences = new AtomicLongArray(2 * comm.size);
  }

  /** Joins with the settings of the system properties and the environment. */
  public static World join() {
    return join(NodeConfig.defaults());
  }

  /**
   * Joins the job that {@code nm4j run}, {@code srun}, {@code mpiexec}, {@code mpirun} or {@code
   * torchrun} started, and waits for all its ranks. With no launcher, this is rank 0 of 1. Under
   * one, a process can join once.
   *
   * @throws IllegalStateException if the launcher cannot be reached, or a rank does not join within
   *     {@code join.timeout}
   */
  public static World join(NodeConfig config) {
    Duration timeout = NodeAccess.get().setting(config, "join.timeout", Duration.class);
    try {
      return join(Launchers.connect(System.getenv(), timeout, config), config);
    } catch (IOException e) {
      throw new IllegalStateException("cannot join the job: " + e.getMessage(), e);
    }
  }

  /** As {@link #join(String, int, int, String, NodeConfig)}, with the default settings. */
  public static World join(String address, int rank, int size, String secret) {
    return join(address, rank, size, secret, NodeConfig.defaults());
  }

  /**
   * Forms a job with no launcher, as under Kubernetes or Spark, and waits for all its ranks. They
   * may start in any order.
   *
   * @param address {@code host:port} of rank 0, which listens there while the job forms
   * @param secret the same on every rank; make it long and random
   * @throws IllegalStateException if a rank does not join within {@code join.timeout}, or the ranks
   *     disagree on their numbers
   */
  public static World join(String address, int rank, int size, String secret, NodeConfig config) {
    Duration timeout = NodeAccess.get().setting(config, "join.timeout", Duration.class);
    try {
      return join(
          Launchers.at(address, rank, size, timeout, config.with("secret", secret)), config);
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

  /** This rank's position among those of this world that share its host and network namespace. */
  public int localRank() {
    return comm.hosts.localRank();
  }

  /** The number of ranks of this world that share this one's host, itself included. */
  public int localSize() {
    return comm.hosts.localSize();
  }

  /** This rank's node. All its worlds share it, and the one from {@link #join} closes it. */
  public Node node() {
    return comm.job.node;
  }

  /**
   * The gate to a rank, this one included. It is the same object each time, even once it has ended.
   */
  public Gate gate(int rank) {
    return comm.job.gate(comm.jobRankOf(comm.checkRank("rank", rank)));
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
    return collective(CallSignature.of(Call.BARRIER), new Barrier(rank(), size()), () -> null);
  }

  /** Emits the root's bytes on every rank. Elsewhere {@code bytes} is ignored, and may be null. */
  public Mono<byte[]> broadcast(byte @Nullable [] bytes, int root) {
    byte[] data =
        comm.checkRank("root", root) == rank()
            ? Objects.requireNonNull(bytes, "bytes")
            : Communicator.NO_BYTES;
    NewArrays result = new NewArrays(1);
    return collective(
        CallSignature.of(Call.BROADCAST, root),
        new AnnouncedBroadcast(rank(), comm.hosts, root, MemorySegment.ofArray(data), result),
        () -> result.get(0));
  }

  /** Emits every rank's part, in rank order, on the root, and an empty list elsewhere. */
  public Mono<List<byte[]>> gather(byte[] part, int root) {
    long signature = CallSignature.of(Call.GATHER, comm.checkRank("root", root));
    NewArrays result = new NewArrays(root == rank() ? size() : 0);
    return collective(
        signature,
        Gather.of(rank(), size(), root, MemorySegment.ofArray(part), result),
        result::toList);
  }

  /**
   * Emits part i of the root's list on rank i. Elsewhere {@code parts} is ignored, and may be null.
   */
  public Mono<byte[]> scatter(@Nullable List<byte[]> parts, int root) {
    IntFunction<MemorySegment> all =
        comm.checkRank("root", root) == rank() ? onePerRank(parts) : _ -> Schedule.EMPTY;
    NewArrays result = new NewArrays(1);
    return collective(
        CallSignature.of(Call.SCATTER, root),
        Scatter.of(rank(), size(), root, all, result),
        () -> result.get(0));
  }

  /** Emits every rank's part, in rank order. */
  public Mono<List<byte[]>> allGather(byte[] part) {
    NewArrays result = new NewArrays(size());
    return collective(
        CallSignature.of(Call.ALL_GATHER),
        AllGather.of(rank(), size(), MemorySegment.ofArray(part), result),
        result::toList);
  }

  /** Sends part i to rank i, and emits the part that each rank had for this one, in rank order. */
  public Mono<List<byte[]>> allToAll(List<byte[]> parts) {
    NewArrays result = new NewArrays(size());
    return collective(
        CallSignature.of(Call.ALL_TO_ALL),
        AllToAll.of(rank(), size(), onePerRank(parts), result),
        result::toList);
  }

  /**
   * Combines the arrays of all ranks, element by element. Emits the result on the root, with the
   * same bits as {@link #allReduce(int[], Op)} gives, and an empty array elsewhere.
   */
  public Mono<int[]> reduce(int[] values, Op op, int root) {
    int[] result = new int[comm.checkRank("root", root) == rank() ? values.length : 0];
    return segments.reduce(
        Call.REDUCE,
        MemorySegment.ofArray(values),
        MemorySegment.ofArray(result),
        Type.INT,
        op,
        root,
        result);
  }

  /** Like {@link #reduce(int[], Op, int)}. */
  public Mono<long[]> reduce(long[] values, Op op, int root) {
    long[] result = new long[comm.checkRank("root", root) == rank() ? values.length : 0];
    return segments.reduce(
        Call.REDUCE,
        MemorySegment.ofArray(values),
        MemorySegment.ofArray(result),
        Type.LONG,
        op,
        root,
        result);
  }

  /** Like {@link #reduce(int[], Op, int)}. */
  public Mono<float[]> reduce(float[] values, Op op, int root) {
    float[] result = new float[comm.checkRank("root", root) == rank() ? values.length : 0];
    return segments.reduce(
        Call.REDUCE,
        MemorySegment.ofArray(values),
        MemorySegment.ofArray(result),
        Type.FLOAT,
        op,
        root,
        result);
  }

  /** Like {@link #reduce(int[], Op, int)}. */
  public Mono<double[]> reduce(double[] values, Op op, int root) {
    double[] result = new double[comm.checkRank("root", root) == rank() ? values.length : 0];
    return segments.reduce(
        Call.REDUCE,
        MemorySegment.ofArray(values),
        MemorySegment.ofArray(result),
        Type.DOUBLE,
        op,
        root,
        result);
  }

  /**
   * Combines the arrays of all ranks, element by element, and emits the result. The order of the
   * operations depends on the number of ranks alone, so it has the same bits on every rank and in
   * every run.
   */
  public Mono<int[]> allReduce(int[] values, Op op) {
    int[] result = new int[values.length];
    return segments.reduce(
        Call.ALL_REDUCE,
        MemorySegment.ofArray(values),
        MemorySegment.ofArray(result),
        Type.INT,
        op,
        EVERY_RANK,
        result);
  }

  /** Like {@link #allReduce(int[], Op)}. */
  public Mono<long[]> allReduce(long[] values, Op op) {
    long[] result = new long[values.length];
    return segments.reduce(
        Call.ALL_REDUCE,
        MemorySegment.ofArray(values),
        MemorySegment.ofArray(result),
        Type.LONG,
        op,
        EVERY_RANK,
        result);
  }

  /** Like {@link #allReduce(int[], Op)}. */
  public Mono<float[]> allReduce(float[] values, Op op) {
    float[] result = new float[values.length];
    return segments.reduce(
        Call.ALL_REDUCE,
        MemorySegment.ofArray(values),
        MemorySegment.ofArray(result),
        Type.FLOAT,
        op,
        EVERY_RANK,
        result);
  }

  /** Like {@link #allReduce(int[], Op)}. */
  public Mono<double[]> allReduce(double[] values, Op op) {
    double[] result = new double[values.length];
    return segments.reduce(
        Call.ALL_REDUCE,
        MemorySegment.ofArray(values),
        MemorySegment.ofArray(result),
        Type.DOUBLE,
        op,
        EVERY_RANK,
        result);
  }

  /** Emits the combination of the arrays of ranks 0 to this one, element by element. */
  public Mono<int[]> scan(int[] values, Op op) {
    int[] result = new int[values.length];
    return segments.reduce(
        Call.SCAN,
        MemorySegment.ofArray(values),
        MemorySegment.ofArray(result),
        Type.INT,
        op,
        EVERY_RANK,
        result);
  }

  /** Like {@link #scan(int[], Op)}. */
  public Mono<long[]> scan(long[] values, Op op) {
    long[] result = new long[values.length];
    return segments.reduce(
        Call.SCAN,
        MemorySegment.ofArray(values),
        MemorySegment.ofArray(result),
        Type.LONG,
        op,
        EVERY_RANK,
        result);
  }

  /** Like {@link #scan(int[], Op)}. */
  public Mono<float[]> scan(float[] values, Op op) {
    float[] result = new float[values.length];
    return segments.reduce(
        Call.SCAN,
        MemorySegment.ofArray(values),
        MemorySegment.ofArray(result),
        Type.FLOAT,
        op,
        EVERY_RANK,
        result);
  }

  /** Like {@link #scan(int[], Op)}. */
  public Mono<double[]> scan(double[] values, Op op) {
    double[] result = new double[values.length];
    return segments.reduce(
        Call.SCAN,
        MemorySegment.ofArray(values),
        MemorySegment.ofArray(result),
        Type.DOUBLE,
        op,
        EVERY_RANK,
        result);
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
    boolean sends = destination != NO_RANK && comm.checkRank("destination", destination) >= 0;
    boolean receives = source != NO_RANK && comm.checkRank("source", source) >= 0;
    NewArrays result = new NewArrays(1);
    return new CollectiveMono<>(
        comm,
        receives ? ~pairSequences.getAndIncrement(size() + source) : Envelope.NO_SEQUENCE,
        sends ? ~pairSequences.getAndIncrement(destination) : Envelope.NO_SEQUENCE,
        CallSignature.of(Call.SEND_RECEIVE),
        new SendReceive(rank(), size(), MemorySegment.ofArray(bytes), destination, source, result),
        () -> receives ? result.get(0) : new byte[0]);
  }

  /**
   * Makes a world of the ranks that give the same color, ordered by key and then by their rank
   * here. It has its own order of collectives. With a negative color a rank joins none, and the
   * result is empty. A rank whose split fails or is cancelled has left the new world, so
   * collectives on it fail on the ranks whose split succeeded.
   */
  public Mono<World> split(int color, int key) {
    var split = new CommunicatorSplit(comm, color, key);
    NewArrays entries = new NewArrays(size());
    return this.<World>collective(
            CallSignature.of(Call.SPLIT),
            AllGather.of(rank(), size(), MemorySegment.ofArray(split.encodeEntry()), entries),
            () -> color < 0 ? null : new World(split.createCommunicator(entries.toList()), false))
        .onAbandoned(split::abandon);
  }

  /**
   * A {@link #split} into a world for each host, in which a rank's number is its {@link
   * #localRank}.
   */
  public Mono<World> splitByHost() {
    return split(comm.hosts.host(), rank());
  }

  /** Copies the root's segment to that of every other rank. All have the same length. */
  public Mono<Void> broadcastInto(MemorySegment segment, int root) {
    return segments.broadcast(segment, root);
  }

  /**
   * Combines the sources of all ranks, element by element, into every rank's target. It has the
   * same bits as {@link #allReduce(int[], Op)} gives.
   *
   * @param target as long as the source; to work in place, the source itself
   */
  public Mono<Void> allReduceInto(MemorySegment source, MemorySegment target, Type type, Op op) {
    return segments.reduce(Call.ALL_REDUCE, source, target, type, op, EVERY_RANK, null);
  }

  /**
   * As {@link #allReduceInto}, but only the root gets the result. Elsewhere the target may be null.
   */
  public Mono<Void> reduceInto(
      MemorySegment source, @Nullable MemorySegment target, Type type, Op op, int root) {
    return segments.reduce(
        Call.REDUCE, source, target, type, op, comm.checkRank("root", root), null);
  }

  /** As {@link #allReduceInto}, but each rank gets the combination of ranks 0 to itself. */
  public Mono<Void> scanInto(MemorySegment source, MemorySegment target, Type type, Op op) {
    return segments.reduce(Call.SCAN, source, target, type, op, EVERY_RANK, null);
  }

  /**
   * Combines the sources, which hold an equal part for each rank, and gives rank i part i.
   *
   * @param target as long as one part; to work in place, the source, at whose start the part is
   *     left
   */
  public Mono<Void> reduceScatterInto(
      MemorySegment source, MemorySegment target, Type type, Op op) {
    return segments.reduceScatter(source, target, null, type, op);
  }

  /** The same, with the length in bytes of each rank's part. */
  public Mono<Void> reduceScatterInto(
      MemorySegment source, MemorySegment target, long[] lengths, Type type, Op op) {
    return segments.reduceScatter(source, target, Objects.requireNonNull(lengths), type, op);
  }

  /**
   * Fills the root's target with the sources of all ranks, which are equally long, in rank order.
   * Elsewhere the target may be null. To work in place, the root gives its target as its source
   * too.
   */
  public Mono<Void> gatherInto(MemorySegment source, @Nullable MemorySegment target, int root) {
    return segments.gather(source, target, null, root);
  }

  /** The same, with the length in bytes of each rank's part, which only the root needs. */
  public Mono<Void> gatherInto(
      MemorySegment source, @Nullable MemorySegment target, long @Nullable [] lengths, int root) {
    return segments.gather(source, target, lengths, root);
  }

  /** As {@link #gatherInto(MemorySegment, MemorySegment, int)}, with every rank a root. */
  public Mono<Void> allGatherInto(MemorySegment source, MemorySegment target) {
    return segments.allGather(source, target, null);
  }

  /** The same, with the length in bytes of each rank's part. */
  public Mono<Void> allGatherInto(MemorySegment source, MemorySegment target, long[] lengths) {
    return segments.allGather(source, target, Objects.requireNonNull(lengths));
  }

  /**
   * Cuts the root's source into equal parts, and copies part i to the target of rank i. Elsewhere
   * the source may be null. To leave its own part where it is, the root gives its source as its
   * target too.
   */
  public Mono<Void> scatterInto(@Nullable MemorySegment source, MemorySegment target, int root) {
    return segments.scatter(source, null, target, root);
  }

  /** The same, with the length in bytes of each rank's part, which only the root needs. */
  public Mono<Void> scatterInto(
      @Nullable MemorySegment source, MemorySegment target, long @Nullable [] lengths, int root) {
    return segments.scatter(source, lengths, target, root);
  }

  /**
   * Sends part i of the source to rank i, and fills part i of the target from rank i. The parts are
   * equally long. To work in place, every rank gives its source as its target too.
   */
  public Mono<Void> allToAllInto(MemorySegment source, MemorySegment target) {
    return segments.allToAll(source, null, target, null);
  }

  /** The same, with the length in bytes of each part. In place, the two lists must be equal. */
  public Mono<Void> allToAllInto(
      MemorySegment source, long[] sourceLengths, MemorySegment target, long[] targetLengths) {
    return segments.allToAll(
        source,
        Objects.requireNonNull(sourceLengths),
        target,
        Objects.requireNonNull(targetLengths));
  }

  /**
   * Sends a message that only this world's receives match. Messages to one rank arrive in the order
   * of their subscriptions, whatever their tags. One of about 16 KiB or more completes only when it
   * has been received. A cancelled send arrives whole or not at all.
   *
   * @param tag not negative
   */
  public Mono<Void> send(int rank, long tag, MemorySegment source) {
    return sendMessage(rank, tag, source, null);
  }

  /** The same, for blocks that are spread over the source. */
  public Mono<Void> send(int rank, long tag, MemorySegment source, Stride stride) {
    stride.requireFits(source);
    return sendMessage(rank, tag, source, stride);
  }

  /**
   * Copies the oldest matching message to the start of the target. If it does not fit, this fails
   * with {@link io.nm4j.SegmentTooSmallException} and the message stays.
   *
   * <p>It fails with {@link io.nm4j.PeerLostException} if its source is lost. Of receives from
   * {@link #ANY_SOURCE}, one fails so for each rank that is lost, and later ones wait for the other
   * ranks.
   */
  public Mono<Status> receiveInto(int source, long tag, MemorySegment target) {
    return receiveMessage(source, tag, Objects.requireNonNull(target), null, true);
  }

  /** The same, into blocks that are spread over the target. */
  public Mono<Status> receiveInto(int source, long tag, MemorySegment target, Stride stride) {
    stride.requireFits(target);
    return receiveMessage(source, tag, target, stride, true);
  }

  /** Describes the message that such a receive would take, once there is one, and leaves it. */
  public Mono<Status> probe(int source, long tag) {
    return receiveMessage(source, tag, null, null, true);
  }

  /** As {@link #probe}, but empty if no such message has arrived. */
  public Mono<Status> probeNow(int source, long tag) {
    return receiveMessage(source, tag, null, null, false);
  }

  /**
   * The ranks that are lost, past and future, each once. Subscribing connects to every rank. It
   * completes when this world is closed, and signals on the node's progress thread.
   */
  public Flux<Integer> failures() {
    return comm.members.failures();
  }

  /**
   * Emits whether every surviving rank gave true. All ranks that get an answer get the same one,
   * however many die during the call.
   *
   * <p>{@code agree} and {@link #shrink} have an order of their own, so ranks need not have got
   * equally far with the other collectives. If a rank has been lost, those fail from now on.
   */
  public Mono<Boolean> agree(boolean flag) {
    return AgreementMono.agree(comm, flag);
  }

  /**
   * Makes a world of the surviving ranks, in their order here. It is the same on all of them, and
   * lacks every rank that any of them knew to be lost when it called. A rank that dies during the
   * call may be in it. If a rank has been lost, every other call that waits on this world fails.
   *
   * <p>Keep the world from {@link #join} open while you use the new one, since it owns the node.
   */
  public Mono<World> shrink() {
    return AgreementMono.shrink(comm);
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

  private <T> CollectiveMono<T> collective(
      long signature, Schedule schedule, Supplier<@Nullable T> result) {
    return CollectiveMono.<T>next(comm, signature, schedule, result);
  }

  private Mono<Void> sendMessage(
      int destination, long tag, MemorySegment source, @Nullable Stride stride) {
    NodeAccess.get().requireUsable(source, false);
    if (tag < 0) {
      throw new IllegalArgumentException("the tag is " + tag + ", and must not be negative");
    }
    if (destination == NO_RANK) {
      return Mono.empty();
    }
    comm.checkRank("destination", destination);
    return CallMono.repeatable(
        comm, it -> new MessageSend(comm, it, destination, tag, source, stride));
  }

  private Mono<Status> receiveMessage(
      int source,
      long tag,
      @Nullable MemorySegment target,
      @Nullable Stride stride,
      boolean waits) {
    if (target != null) {
      NodeAccess.get().requireUsable(target, true);
    }
    if (tag < ANY_TAG) {
      throw new IllegalArgumentException(
          "the tag is " + tag + ", and must be ANY_TAG or not negative");
    }
    if (source == NO_RANK) {
      return Mono.just(new Status(NO_RANK, ANY_TAG, 0));
    } else if (source != ANY_SOURCE) {
      comm.checkRank("source", source);
    }
    return CallMono.repeatable(
        comm, it -> new MessageReceive(comm, it, source, tag, target, stride, waits));
  }

  private IntFunction<MemorySegment> onePerRank(@Nullable List<byte[]> parts) {
    if (Objects.requireNonNull(parts, "parts").size() != size()) {
      throw new IllegalArgumentException(
          "there are %d parts for %d ranks; give each rank one".formatted(parts.size(), size()));
    }
    List<byte[]> own = List.copyOf(parts);
    return rank -> MemorySegment.ofArray(own.get(rank));
  }
}
