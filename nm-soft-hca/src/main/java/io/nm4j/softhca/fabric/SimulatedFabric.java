package io.nm4j.softhca.fabric;

import io.nm4j.softhca.Adapter;
import io.nm4j.softhca.Fabric;
import io.nm4j.softhca.PortSettings;
import io.nm4j.softhca.Profile;
import io.nm4j.softhca.wire.Packet;
import io.nm4j.softhca.wire.Route;
import io.nm4j.verbs.Gid;
import io.nm4j.verbs.Port;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.IntConsumer;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Adapters joined in one JVM, in virtual time. Nothing happens between calls of {@link #step}, and
 * a seed decides every fault and key, so the same calls give the same run. It starts no thread and
 * opens no descriptor. Owned by one thread.
 *
 * {@snippet :
 * SimulatedFabric fabric = new SimulatedFabric(seed);
 * fabric.setFaults(Faults.NONE.withLoss(0.1));
 * Device device = fabric.add(Profile.ROCE).open("soft");
 * while (!done() && fabric.step()) {}
 * }
 */
public final class SimulatedFabric {
  private static final long DOORBELL_NANOS = 200;

  /** 198.18.0.0/15, which is set aside for tests. */
  private static final int NETWORK = 0xc6120000;

  /** What a RoCE v2 packet over IPv4 adds to its payload on the wire, the gap included. */
  private static final int PACKET_OVERHEAD = 82;

  private record BlockedPath(Adapter from, Adapter to) {}

  private final SplittableRandom random;
  private final TaskQueue tasks = new TaskQueue();
  private final Map<Adapter, Endpoint> endpoints = new HashMap<>();
  private final Map<Integer, Adapter> byLid = new HashMap<>();
  private final Map<Gid, Adapter> byGid = new HashMap<>();
  private final Map<Gid, List<Adapter>> groups = new HashMap<>();
  private final Set<BlockedPath> blocked = new HashSet<>();
  private final BitSet readable = new BitSet();
  private Faults faults = Faults.NONE;
  private Predicate<Packet> filter = _ -> true;
  private IntConsumer onReadable = _ -> {};
  private long latencyNanos = 1000;
  private long now;
  private long blockedNanos;
  private int adapters;
  private int descriptors;

  public SimulatedFabric(long seed) {
    random = new SplittableRandom(seed);
  }

  /** Adds an adapter whose device is named {@code soft}. */
  public Adapter add(Profile profile) {
    return add(LoopbackFabric.DEVICE, profile);
  }

  /** Adds an adapter. The n-th has LID n, or the n-th IPv4 address of the network. */
  public Adapter add(String deviceName, Profile profile) {
    adapters++;
    Endpoint endpoint = new Endpoint(deviceName, profile, adapters);
    endpoints.put(endpoint.adapter, endpoint);
    return endpoint.adapter;
  }

  /** Nanoseconds since the start. */
  public long now() {
    return now;
  }

  /** {@link #now}, plus the time that control calls have taken since the last event. */
  public long callerTime() {
    return now + blockedNanos;
  }

  /** Runs what another thread would, and returns how long its control calls took. */
  public long runElsewhere(Runnable calls) {
    long before = blockedNanos;
    calls.run();
    long taken = blockedNanos - before;
    blockedNanos = before;
    return taken;
  }

  /** When the next event is due, or {@code Long.MAX_VALUE} if there is none. */
  public long nextEventTime() {
    return tasks.earliest();
  }

  /** Moves time to the next event and carries it out. Returns false if there is none. */
  public boolean step() {
    if (tasks.earliest() == TaskQueue.NEVER) {
      return false;
    }
    now = tasks.earliest();
    blockedNanos = 0;
    tasks.take().run();
    return true;
  }

  /** Carries out every event up to a time, and moves there unless it has passed. */
  public void advanceTo(long time) {
    while (tasks.earliest() <= time && step()) {}
    now = Math.max(now, time);
    blockedNanos = 0;
  }

  /** Adds an event of the caller's own. */
  public void schedule(long delayNanos, Runnable task) {
    tasks.add(now + Math.clamp(delayNanos, 0, TaskQueue.NEVER - 1 - now), task);
  }

  /** Applies to packets sent from now on. */
  public void setFaults(Faults faults) {
    this.faults = faults;
  }

  /**
   * Shows each packet to {@code passes} as it is sent, before any fault, and drops it if that
   * returns false. With {@link #inject}, a test can drop, delay or replay chosen packets.
   */
  public void setFilter(Predicate<Packet> passes) {
    filter = passes;
  }

  /** Delivers a packet after a delay, whatever the filter, the faults and the partitions. */
  public void inject(Packet packet, long delayNanos) {
    schedule(delayNanos, () -> deliver(null, packet));
  }

  /** Limits the payload that an adapter sends from now on. Packets queue at its port. */
  public void setRate(Adapter adapter, double bitsPerSecond) {
    Objects.requireNonNull(endpoints.get(adapter)).nanosPerByte = Byte.SIZE * 1e9 / bitsPerSecond;
  }

  /** Sets the time that a packet takes, once it has left its port. */
  public void setLatency(Duration oneWay) {
    latencyNanos = oneWay.toNanos();
  }

  /** Moves an adapter to a switch that is joined to no other. All start on switch 0. */
  public void setSwitch(Adapter adapter, int number) {
    Objects.requireNonNull(endpoints.get(adapter)).switchNumber = number;
  }

  /** Drops all packets between two adapters, those on their way included. */
  public void partition(Adapter one, Adapter other) {
    blocked.add(new BlockedPath(one, other));
    blocked.add(new BlockedPath(other, one));
  }

  public void heal(Adapter one, Adapter other) {
    blocked.remove(new BlockedPath(one, other));
    blocked.remove(new BlockedPath(other, one));
  }

  public void healAll() {
    blocked.clear();
  }

  /** Whether a device's or a channel's descriptor is readable. Numbers are never used twice. */
  public boolean isReadable(int descriptor) {
    return readable.get(descriptor);
  }

  /**
   * Tells {@code listener} of each descriptor that becomes readable. It runs inside a call of the
   * adapter, so it must only record the event or {@link #schedule} something.
   */
  public void setOnReadable(IntConsumer listener) {
    onReadable = listener;
  }

  private void deliver(@Nullable Adapter sender, Packet packet) {
    Route route = packet.route;
    if (route.isMulticast()) {
      List<Adapter> members = groups.getOrDefault(route.destination(), List.of());
      members.forEach(to -> deliverTo(sender, to, packet));
    } else if (route.destinationLid() != 0) {
      deliverTo(sender, byLid.get(route.destinationLid()), packet);
    } else {
      deliverTo(sender, byGid.get(route.destination()), packet);
    }
  }

  private void deliverTo(@Nullable Adapter from, @Nullable Adapter to, Packet packet) {
    Endpoint target = endpoints.get(to);
    if (target != null && (from == null || target.isReachedFrom(from))) {
      target.arrive(packet);
    }
  }

  private boolean happens(double chance) {
    return chance > 0 && random.nextDouble() < chance;
  }

  private long upTo(long nanos) {
    return nanos > 0 ? random.nextLong(nanos + 1) : 0;
  }

  /** One adapter's connection to the fabric. */
  private final class Endpoint implements Fabric {
    final Adapter adapter;
    private final Profile profile;
    private int switchNumber;
    private long lastArrival;
    private double nanosPerByte;

    /** When the last packet that was queued at the port has left it. */
    private double portFree;

    /** When the last packet that the switch queued for the port has reached it. */
    private double ingressFree;

    Endpoint(String name, Profile profile, int ordinal) {
      this.profile = profile;
      nanosPerByte = isLossless() ? Byte.SIZE * 1e9 / profile.bitsPerSecond() : 0;
      adapter = new Adapter(name, profile, ordinal, NETWORK + ordinal, this);
      portChanged(adapter.portSettings(), adapter.portSettings());
    }

    boolean isReachedFrom(Adapter sender) {
      return Objects.requireNonNull(endpoints.get(sender)).switchNumber == switchNumber
          && (blocked.isEmpty() || !blocked.contains(new BlockedPath(sender, adapter)));
    }

    /** Packets from several senders queue in the switch, whose buffer has no limit. */
    void arrive(Packet packet) {
      if (isLossless()) {
        ingressFree = Math.max(ingressFree + nanosOnWire(packet), (double) now);
        tasks.add((long) ingressFree, () -> adapter.receive(packet));
      } else {
        adapter.receive(packet);
      }
    }

    private double nanosOnWire(Packet packet) {
      return nanosPerByte * (packet.payload.length + (isLossless() ? PACKET_OVERHEAD : 0));
    }

    @Override
    public long now() {
      return now;
    }

    @Override
    public void blockCaller(long nanos) {
      blockedNanos += nanos;
    }

    @Override
    public long callerTime() {
      return SimulatedFabric.this.callerTime();
    }

    @Override
    public boolean resolves(Gid neighbour) {
      Endpoint other = endpoints.get(byGid.get(neighbour));
      return other != null
          && other.isReachedFrom(adapter)
          && other.adapter.portSettings().state() == Port.State.ACTIVE;
    }

    @Override
    public boolean isLossless() {
      return profile.bitsPerSecond() > 0;
    }

    @Override
    public void schedule(long delayNanos, Runnable task) {
      SimulatedFabric.this.schedule(delayNanos, task);
    }

    @Override
    public void defer(Runnable task) {
      schedule(blockedNanos + DOORBELL_NANOS + upTo(faults.delayNanos()), task);
    }

    @Override
    public void transmit(Packet packet) {
      if (!filter.test(packet) || happens(faults.loss())) {
        return;
      }
      Runnable arrive = () -> deliver(adapter, packet);
      portFree = Math.max(portFree, (double) now) + nanosOnWire(packet);
      lastArrival =
          Math.max(lastArrival, (long) portFree + latencyNanos + upTo(faults.delayNanos()));
      tasks.add(
          lastArrival + (happens(faults.reordering()) ? upTo(faults.holdNanos()) : 0), arrive);
      if (happens(faults.duplication())) {
        tasks.add(lastArrival + upTo(faults.holdNanos()), arrive);
      }
    }

    @Override
    public long earlyResendNanos() {
      return 0;
    }

    @Override
    public RandomGenerator random() {
      return random;
    }

    @Override
    public EventFd newEventFd() {
      return new VirtualEventFd(++descriptors);
    }

    @Override
    public void join(Gid group) {
      groups.computeIfAbsent(group, _ -> new ArrayList<>()).add(adapter);
    }

    @Override
    public void leave(Gid group) {
      groups.getOrDefault(group, new ArrayList<>()).remove(adapter);
    }

    @Override
    public void portChanged(PortSettings before, PortSettings after) {
      byLid.remove(before.lid(), adapter);
      before.routableGids().forEach(gid -> byGid.remove(gid, adapter));
      if (after.lid() != 0) {
        byLid.put(after.lid(), adapter);
      } else {
        after.routableGids().forEach(gid -> byGid.put(gid, adapter));
      }
    }

    @Override
    public void deviceClosed() {
      // The adapter stays attached, for the next process to open.
    }
  }

  private final class VirtualEventFd implements Fabric.EventFd {
    private final int descriptor;

    VirtualEventFd(int descriptor) {
      this.descriptor = descriptor;
    }

    @Override
    public int descriptor() {
      return descriptor;
    }

    @Override
    public void setReadable(boolean value) {
      readable.set(descriptor, value);
      if (value) {
        onReadable.accept(descriptor);
      }
    }

    @Override
    public void close() {
      readable.clear(descriptor);
    }
  }
}
