package io.nm4j.softhca;

import io.nm4j.verbs.Device;
import io.nm4j.verbs.DeviceLimits;
import io.nm4j.verbs.Port.LinkLayer;
import io.nm4j.verbs.QueuePair;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** The kind of hardware that an adapter emulates. Immutable: each {@code with} gives a copy. */
public final class Profile {
  public static final Profile ROCE = new Profile();

  public static final Profile INFINIBAND =
      ROCE.named("infiniband").with(p -> p.linkLayer = LinkLayer.INFINIBAND);

  /** The one routable GID follows link-local entries, RoCE v1 entries and a hole. */
  public static final Profile CROWDED_ROCE =
      ROCE.named("crowded-roce").withRoutableGidIndex(5).withMtu(1024);

  public static final Profile NO_SRQ =
      ROCE.named("no-srq").with(p -> p.sharedReceiveQueues = false);

  public static final Profile NO_INLINE = ROCE.named("no-inline").withInlineBytes(0);

  /** The profiles on which every verb works, at no cost. */
  public static final List<Profile> ALL =
      List.of(ROCE, INFINIBAND, CROWDED_ROCE, NO_SRQ, NO_INLINE);

  /** A ConnectX on RoCE, whose control calls take time and whose queues lock memory. */
  public static final Profile CONNECTX_ROCE =
      ROCE.named("connectx-roce")
          .withRoutableGidIndex(3)
          .withGigabits(100)
          .with(p -> p.costs = Costs.CONNECTX);

  public static final Profile CONNECTX_INFINIBAND =
      CONNECTX_ROCE
          .named("connectx-infiniband")
          .withGigabits(200)
          .with(p -> p.linkLayer = LinkLayer.INFINIBAND);

  /** An SR-IOV function on InfiniBand, which sends and receives only with a routing header. */
  public static final Profile VIRTUAL_FUNCTION =
      CONNECTX_INFINIBAND.named("virtual-function").with(p -> p.needsGrh = true);

  /** No P_Key table and no datagrams. */
  public static final Profile IWARP =
      ROCE.named("iwarp")
          .with(p -> p.transport = Device.Transport.IWARP)
          .withOnly(QueuePair.Type.RC);

  /** Amazon's EFA, which has no reliable connections. */
  public static final Profile EFA =
      INFINIBAND
          .named("efa")
          .with(p -> p.transport = Device.Transport.UNSPECIFIED)
          .withOnly(QueuePair.Type.UD);

  /** Microsoft's MANA, which gives programs no datagrams. */
  public static final Profile MANA = ROCE.named("mana").withOnly(QueuePair.Type.RC);

  /** The profiles of real devices, as far as their makers and drivers describe them. */
  public static final List<Profile> MODELS =
      List.of(CONNECTX_ROCE, CONNECTX_INFINIBAND, VIRTUAL_FUNCTION, IWARP, EFA, MANA);

  static final int MAX_RD_ATOMIC = 16;
  static final int MULTICAST_GROUPS = 64;
  static final long MAX_MESSAGE_BYTES = 1 << 30;
  private static final int SHARED_RECEIVE_QUEUES = 1024;
  private static final int SHARED_RECEIVE_QUEUE_DEPTH = 32_768;

  private String name = "roce";
  private LinkLayer linkLayer = LinkLayer.ETHERNET;
  private int mtu = 4096;
  private int routableGidIndex = 1;
  private int inlineBytes = 220;
  private int queuePairs = 65_536;
  private int queueDepth = 16_384;
  private int buffersPerRequest = 16;
  private int completionQueueEntries = 1 << 22;
  private boolean sharedReceiveQueues = true;
  private boolean lastWqeEvent = true;
  private long lockedMemoryLimit = Long.MAX_VALUE;

  private long bitsPerSecond;
  private Costs costs = Costs.NONE;
  private Device.Transport transport = Device.Transport.INFINIBAND;
  private Set<QueuePair.Type> services = Set.of(QueuePair.Type.values());
  private boolean needsGrh;
  private boolean onOtherNumaNode;

  private Profile() {}

  /** The rate that the port reports. A simulated fabric also keeps it, and is then lossless. */
  public Profile withGigabits(int perSecond) {
    return with(p -> p.bitsPerSecond = perSecond * 1_000_000_000L);
  }

  /** On a NUMA node whose processors the process may not use. */
  public Profile withOtherNumaNode() {
    return with(p -> p.onOtherNumaNode = true);
  }

  /** The MTU that the port starts with. */
  public Profile withMtu(int bytes) {
    return with(p -> p.mtu = bytes);
  }

  /** On Ethernet, the index of the only GID that reaches other ports. */
  public Profile withRoutableGidIndex(int index) {
    return with(p -> p.routableGidIndex = index);
  }

  public Profile withInlineBytes(int bytes) {
    return with(p -> p.inlineBytes = bytes);
  }

  public Profile withQueuePairs(int count) {
    return with(p -> p.queuePairs = count);
  }

  public Profile withQueueDepth(int requests) {
    return with(p -> p.queueDepth = requests);
  }

  public Profile withBuffersPerRequest(int count) {
    return with(p -> p.buffersPerRequest = count);
  }

  public Profile withCompletionQueueEntries(int count) {
    return with(p -> p.completionQueueEntries = count);
  }

  /** Never raises {@code LAST_WQE_REACHED}, like Soft-RoCE in Linux 6.1. */
  public Profile withoutLastWqeEvent() {
    return with(p -> p.lastWqeEvent = false);
  }

  /** Each registration counts in whole pages against this, as against {@code RLIMIT_MEMLOCK}. */
  public Profile withLockedMemoryLimit(long bytes) {
    return with(p -> p.lockedMemoryLimit = bytes);
  }

  /** The link's rate, or 0 if it has none. */
  public long bitsPerSecond() {
    return bitsPerSecond;
  }

  public LinkLayer linkLayer() {
    return linkLayer;
  }

  /** The name of the constant that it was derived from, such as {@code no-srq}. */
  @Override
  public String toString() {
    return name;
  }

  Costs costs() {
    return costs;
  }

  Device.Transport transport() {
    return transport;
  }

  boolean hasService(QueuePair.Type type) {
    return services.contains(type);
  }

  boolean needsGrh() {
    return needsGrh;
  }

  boolean onOtherNumaNode() {
    return onOtherNumaNode;
  }

  int mtu() {
    return mtu;
  }

  int routableGidIndex() {
    return routableGidIndex;
  }

  int inlineBytes() {
    return inlineBytes;
  }

  boolean lastWqeEvent() {
    return lastWqeEvent;
  }

  long lockedMemoryLimit() {
    return lockedMemoryLimit;
  }

  DeviceLimits limits() {
    return new DeviceLimits(
        1,
        queuePairs,
        queueDepth,
        buffersPerRequest,
        completionQueueEntries,
        sharedReceiveQueues ? SHARED_RECEIVE_QUEUES : 0,
        sharedReceiveQueues ? SHARED_RECEIVE_QUEUE_DEPTH : 0,
        Long.MAX_VALUE,
        MAX_RD_ATOMIC,
        MAX_RD_ATOMIC,
        DeviceLimits.Atomics.DEVICE,
        MULTICAST_GROUPS);
  }

  private Profile withOnly(QueuePair.Type service) {
    return with(p -> p.services = Set.of(service));
  }

  private Profile named(String newName) {
    return with(p -> p.name = newName);
  }

  private Profile with(Consumer<Profile> change) {
    Profile copy = new Profile();
    copy.name = name;
    copy.linkLayer = linkLayer;
    copy.mtu = mtu;
    copy.routableGidIndex = routableGidIndex;
    copy.inlineBytes = inlineBytes;
    copy.queuePairs = queuePairs;
    copy.queueDepth = queueDepth;
    copy.buffersPerRequest = buffersPerRequest;
    copy.completionQueueEntries = completionQueueEntries;
    copy.sharedReceiveQueues = sharedReceiveQueues;
    copy.lastWqeEvent = lastWqeEvent;
    copy.lockedMemoryLimit = lockedMemoryLimit;
    copy.bitsPerSecond = bitsPerSecond;
    copy.costs = costs;
    copy.transport = transport;
    copy.services = services;
    copy.needsGrh = needsGrh;
    copy.onOtherNumaNode = onOtherNumaNode;
    change.accept(copy);
    return copy;
  }
}
