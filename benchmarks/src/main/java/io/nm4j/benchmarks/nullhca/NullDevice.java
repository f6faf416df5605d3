package io.nm4j.benchmarks.nullhca;

import io.nm4j.verbs.AddressHandle;
import io.nm4j.verbs.AddressVector;
import io.nm4j.verbs.AsyncEvent;
import io.nm4j.verbs.CompletionChannel;
import io.nm4j.verbs.CompletionQueue;
import io.nm4j.verbs.Completions;
import io.nm4j.verbs.Device;
import io.nm4j.verbs.DeviceLimits;
import io.nm4j.verbs.Gid;
import io.nm4j.verbs.GidEntry;
import io.nm4j.verbs.MemoryRegion;
import io.nm4j.verbs.Port;
import io.nm4j.verbs.ProtectionDomain;
import io.nm4j.verbs.QueuePair;
import io.nm4j.verbs.QueuePairSpec;
import io.nm4j.verbs.ReceiveList;
import io.nm4j.verbs.SendList;
import io.nm4j.verbs.SharedReceiveQueue;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One InfiniBand port with generous limits, and its protection domain. */
final class NullDevice implements Device, ProtectionDomain {
  private static final int MANY = 1 << 15;
  private static final int NO_DESCRIPTOR = -1;

  private final NullFabric fabric;

  private record Region(MemorySegment memory, int localKey, int remoteKey) implements MemoryRegion {
    @Override
    public void close() {}
  }

  private static final class NullCompletionChannel implements CompletionChannel {
    @Override
    public int descriptor() {
      return NO_DESCRIPTOR;
    }

    @Override
    public @Nullable CompletionQueue nextEvent() {
      return null;
    }

    @Override
    public void close() {}
  }

  NullDevice(NullFabric fabric) {
    this.fabric = fabric;
  }

  @Override
  public String name() {
    return NullFabric.DEVICE;
  }

  @Override
  public Transport transport() {
    return Transport.INFINIBAND;
  }

  @Override
  public boolean isOnOwnNumaNode() {
    return true;
  }

  @Override
  public long guid() {
    return 1;
  }

  @Override
  public DeviceLimits limits() {
    return new DeviceLimits(
        1, MANY, MANY, 1, MANY, 1, MANY, Long.MAX_VALUE, 0, 0, DeviceLimits.Atomics.NONE, 0);
  }

  @Override
  public long lockedMemoryLimit() {
    return Long.MAX_VALUE;
  }

  @Override
  public Port port(int port) {
    return new Port(Port.State.ACTIVE, Port.LinkLayer.INFINIBAND, 1, 4096, 1 << 30, 0, false);
  }

  @Override
  public List<GidEntry> gids(int port) {
    return List.of(new GidEntry(0, new Gid(0xfe80L << 48, guid()), GidEntry.Type.INFINIBAND));
  }

  @Override
  public List<Integer> partitionKeys(int port) {
    return List.of(0xffff);
  }

  @Override
  public Map<String, Long> counters(int port) {
    return Map.of();
  }

  @Override
  public ProtectionDomain createProtectionDomain() {
    return this;
  }

  @Override
  public CompletionChannel createCompletionChannel() {
    return new NullCompletionChannel();
  }

  @Override
  public CompletionQueue createCompletionQueue(int entries, @Nullable CompletionChannel channel) {
    return new NullCompletionQueue(entries);
  }

  @Override
  public SendList newSendList(int requests, int buffersEach) {
    return new NullWorkRequests(requests);
  }

  @Override
  public ReceiveList newReceiveList(int requests, int buffersEach) {
    return new NullWorkRequests(requests);
  }

  @Override
  public Completions newCompletions(int capacity) {
    return new NullCompletionQueue.Batch(capacity);
  }

  @Override
  public int eventDescriptor() {
    return NO_DESCRIPTOR;
  }

  @Override
  public @Nullable AsyncEvent nextEvent() {
    return null;
  }

  @Override
  public MemoryRegion register(MemorySegment memory, int access) {
    return new Region(memory, 0, 0);
  }

  @Override
  public AddressHandle createAddressHandle(AddressVector destination) {
    return () -> {};
  }

  @Override
  public SharedReceiveQueue createSharedReceiveQueue(int depth, int buffersPerRequest) {
    return new NullReceiveQueue(depth);
  }

  @Override
  public QueuePair createQueuePair(QueuePairSpec spec) {
    NullQueuePair made = new NullQueuePair(fabric, spec);
    fabric.queuePairs.add(made);
    return made;
  }

  @Override
  public void close() {}
}
