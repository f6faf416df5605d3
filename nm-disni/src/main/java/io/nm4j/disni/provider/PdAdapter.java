package io.nm4j.disni.provider;

import com.ibm.disni.verbs.IbvMr;
import com.ibm.disni.verbs.IbvPd;
import io.nm4j.verbs.MemoryRegion;
import io.nm4j.verbs.ProtectionDomain;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicInteger;

/** A protection domain and its regions. Safe for any thread, under the device's lock. */
final class PdAdapter extends IbvPd {
  private static final AtomicInteger HANDLES = new AtomicInteger();

  final DeviceContext owner;
  final ProtectionDomain domain;

  PdAdapter(DeviceContext owner) throws IOException {
    super(owner);
    this.owner = owner;
    domain = VerbsLock.get(owner.lock, owner.device::createProtectionDomain);
    handle = HANDLES.incrementAndGet();
  }

  Region register(MemorySegment memory, int access) throws IOException {
    return new Region(
        owner, VerbsLock.get(owner.lock, () -> domain.register(memory, access)), access);
  }

  void destroy() throws IOException {
    VerbsLock.run(owner.lock, domain::close);
    close();
  }

  /** Keeps its buffer from the collector until it is destroyed. */
  static final class Region extends IbvMr {
    private final DeviceContext owner;
    private final MemoryRegion region;

    private Region(DeviceContext owner, MemoryRegion region, int access) throws IOException {
      super(
          owner,
          region.memory().address(),
          (int) region.memory().byteSize(),
          access,
          region.localKey(),
          region.remoteKey(),
          HANDLES.incrementAndGet());
      this.owner = owner;
      this.region = region;
    }

    void destroy() throws IOException {
      VerbsLock.run(owner.lock, region::close);
      close();
    }
  }
}
