package io.nm4j.softhca;

import io.nm4j.softhca.wire.Packet;
import io.nm4j.verbs.Access;
import io.nm4j.verbs.AsyncEvent;
import io.nm4j.verbs.Device;
import io.nm4j.verbs.DeviceLimits;
import io.nm4j.verbs.QueuePairAttributes;
import io.nm4j.verbs.Verbs;
import io.nm4j.verbs.VerbsException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * A software HCA with one port, as the only device of a {@link Verbs}. Like a card, it outlives the
 * processes that open it, and gives the next one the same address and queue pair numbers. Safe for
 * any thread.
 */
public final class Adapter implements Verbs {
  /**
   * What all open devices of this adapter hold.
   *
   * @param resources of every kind, the open devices included
   * @param sharedReceives requests that wait in shared receive queues
   */
  public record Usage(int resources, int queuePairs, long registeredBytes, int sharedReceives) {
    public static final Usage NONE = new Usage(0, 0, 0, 0);
  }

  /** The top bits mark an identifier that no vendor assigned. */
  private static final long GUID_PREFIX = 0x0200L << 48;

  final String name;
  final long guid;
  final Profile profile;
  final DeviceLimits limits;
  final Fabric fabric;
  final SoftPort port;
  final KeyTable keys;
  final QueuePairTable queuePairs;

  /** Random values for the fields that the verbs leave undefined. */
  final SplittableRandom garbage;

  final List<SoftDevice> openDevices = new ArrayList<>();
  LockedMemory lockedMemory;

  /** When the firmware, which runs one command at a time for all processes, is next free. */
  private long firmwareFree;

  /** The profile's link layer says whether the LID or the IPv4 address is used. */
  public Adapter(String name, Profile profile, int lid, int ipv4, Fabric fabric) {
    this.name = name;
    this.profile = profile;
    this.fabric = fabric;
    guid = GUID_PREFIX | Integer.toUnsignedLong(ipv4);
    limits = profile.limits();
    port = new SoftPort(profile, PortSettings.initial(profile, guid, lid, ipv4), fabric);
    lockedMemory = new LockedMemory(profile.lockedMemoryLimit());
    keys = new KeyTable(fabric.random());
    queuePairs = new QueuePairTable(fabric, port);
    garbage = new SplittableRandom(fabric.random().nextLong());
  }

  @Override
  public List<String> deviceNames() {
    return List.of(name);
  }

  @Override
  public synchronized Device open(String wanted) {
    if (!wanted.equals(name)) {
      throw new VerbsException(
          VerbsException.ENODEV, "there is no device %s; this one is %s".formatted(wanted, name));
    }
    SoftDevice device = new SoftDevice(this);
    openDevices.add(device);
    return device;
  }

  public synchronized PortSettings portSettings() {
    return port.settings();
  }

  /** Changes the port, and notifies every open device by asynchronous events. */
  public synchronized void changePort(UnaryOperator<PortSettings> change) {
    for (var type : port.change(change.apply(port.settings()))) {
      openDevices.forEach(device -> device.raisePortEvent(type));
    }
  }

  public synchronized Map<String, Long> counters() {
    return port.counters();
  }

  /**
   * Puts it under another adapter's locked-memory limit, as in one process. Before it is opened.
   */
  public synchronized void shareLockedMemoryWith(Adapter other) {
    lockedMemory = other.lockedMemory;
  }

  /** What counts against its locked-memory limit: regions, and queues if the profile pins them. */
  public synchronized long lockedBytes() {
    return lockedMemory.bytes();
  }

  /** The {@link Access} bits of each registered region. */
  public synchronized List<Integer> regionAccess() {
    return resources(SoftRegion.class).map(region -> region.access).toList();
  }

  /** The attributes of each queue pair that has a peer. */
  public synchronized List<QueuePairAttributes> connections() {
    return resources(SoftQueuePair.class)
        .map(SoftQueuePair::query)
        .filter(it -> it.path() != null)
        .toList();
  }

  public synchronized Usage usage() {
    int resources = openDevices.size();
    int sharedReceives = 0;
    for (SoftDevice device : openDevices) {
      resources += device.resources.size();
      for (SoftResource resource : device.resources) {
        sharedReceives += resource instanceof SoftSharedReceiveQueue q ? q.receives.size() : 0;
      }
    }
    return new Usage(resources, queuePairs.size(), keys.pinnedBytes(), sharedReceives);
  }

  /**
   * Simulates the death of every process that has the adapter open: its queue pairs disappear with
   * no packet sent, and no memory is accessed again. Existing handles can still be used and closed,
   * with no effect on the wire, but cannot create resources.
   */
  public synchronized void kill() {
    openDevices.forEach(SoftDevice::kill);
    openDevices.clear();
  }

  /** Moves every connected reliable queue pair to the error state, as a faulty device might. */
  public synchronized void breakConnections() {
    for (SoftDevice device : List.copyOf(openDevices)) {
      for (SoftResource resource : List.copyOf(device.resources)) {
        if (resource instanceof SoftQueuePair queuePair) {
          queuePair.breakIfConnected();
        }
      }
    }
  }

  /** Raises DEVICE_FATAL on every open device, then {@linkplain #kill kills} them. */
  public synchronized void fail() {
    openDevices.forEach(device -> device.raise(AsyncEvent.Type.DEVICE_FATAL, null));
    kill();
  }

  /** For the fabric: a packet has reached the port. */
  public synchronized void receive(Packet packet) {
    if (port.admit(packet)) {
      queuePairs.deliver(packet);
    }
  }

  /** For the fabric: a malformed packet has reached the port. */
  public synchronized void receiveMalformed() {
    port.count(PortCounter.MALFORMED_PACKETS);
  }

  /** Makes the caller wait for a firmware command, behind those of other processes. */
  void runCommand(long nanos) {
    if (nanos > 0) {
      long now = fabric.callerTime();
      firmwareFree = Math.max(firmwareFree, now) + nanos;
      fabric.blockCaller(firmwareFree - now);
    }
  }

  private <R> Stream<R> resources(Class<R> type) {
    return openDevices.stream()
        .flatMap(device -> device.resources.stream())
        .filter(type::isInstance)
        .map(type::cast);
  }

  VerbsException error(int errno, String what, String why) {
    return new VerbsException(errno, "cannot %s on %s: %s".formatted(what, name, why));
  }

  /** Throws EINVAL for the action {@code what} unless the value is in range. */
  void require(String what, String quantity, long value, long min, long max) {
    if (value < min || value > max) {
      throw error(
          VerbsException.EINVAL,
          what,
          "%s is %d, and must be from %d to %d".formatted(quantity, value, min, max));
    }
  }
}
