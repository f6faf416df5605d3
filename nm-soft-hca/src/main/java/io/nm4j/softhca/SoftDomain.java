package io.nm4j.softhca;

import io.nm4j.verbs.AddressHandle;
import io.nm4j.verbs.AddressVector;
import io.nm4j.verbs.MemoryRegion;
import io.nm4j.verbs.ProtectionDomain;
import io.nm4j.verbs.QueuePair;
import io.nm4j.verbs.QueuePairSpec;
import io.nm4j.verbs.SharedReceiveQueue;
import java.lang.foreign.MemorySegment;
import java.util.function.Supplier;

/** A protection domain. */
final class SoftDomain extends SoftResource implements ProtectionDomain {
  SoftDomain(SoftDevice device) {
    super(device, "a protection domain");
  }

  @Override
  public MemoryRegion register(MemorySegment memory, int access) {
    return create(() -> new SoftRegion(this, memory, access));
  }

  @Override
  public AddressHandle createAddressHandle(AddressVector destination) {
    return create(() -> new SoftAddressHandle(this, adapter.port.resolve(destination)));
  }

  @Override
  public SharedReceiveQueue createSharedReceiveQueue(int depth, int buffersPerRequest) {
    return create(() -> new SoftSharedReceiveQueue(this, depth, buffersPerRequest));
  }

  @Override
  public QueuePair createQueuePair(QueuePairSpec spec) {
    return create(() -> new SoftQueuePair(this, spec));
  }

  private <R extends SoftResource> R create(Supplier<R> constructor) {
    return device.create(
        () -> {
          checkOpen();
          R resource = constructor.get();
          resource.dependOn(this);
          return resource;
        });
  }
}
