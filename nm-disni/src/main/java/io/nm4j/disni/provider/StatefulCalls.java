package io.nm4j.disni.provider;

import com.ibm.disni.verbs.IbvMr;
import com.ibm.disni.verbs.IbvWC;
import com.ibm.disni.verbs.SVCDeregMr;
import com.ibm.disni.verbs.SVCPollCq;
import com.ibm.disni.verbs.SVCRegMr;
import com.ibm.disni.verbs.SVCReqNotify;
import io.nm4j.verbs.Completions;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The calls that only remember their arguments. Each is used by one thread at a time, and holds
 * nothing that needs freeing.
 */
final class StatefulCalls {
  private StatefulCalls() {}

  static final class Register extends SVCRegMr {
    private final Domain domain;
    private final MemorySegment memory;
    private final int access;
    private @Nullable IbvMr region;
    private boolean valid = true;

    Register(Domain domain, MemorySegment memory, int access) {
      this.domain = domain;
      this.memory = memory;
      this.access = access;
    }

    @Override
    public SVCRegMr execute() throws IOException {
      region = domain.register(memory, access);
      return this;
    }

    @Override
    public @Nullable IbvMr getMr() {
      return region;
    }

    @Override
    public boolean isValid() {
      return valid;
    }

    @Override
    public SVCRegMr free() {
      valid = false;
      return this;
    }
  }

  static final class Deregister extends SVCDeregMr {
    private final Domain.Region region;
    private boolean valid = true;

    Deregister(Domain.Region region) {
      this.region = region;
    }

    @Override
    public SVCDeregMr execute() throws IOException {
      region.destroy();
      return this;
    }

    @Override
    public boolean isValid() {
      return valid;
    }

    @Override
    public SVCDeregMr free() {
      valid = false;
      return this;
    }
  }

  static final class Poll extends SVCPollCq {
    private final Completed queue;
    private final IbvWC[] into;
    private final Completions batch;
    private int count;
    private boolean valid = true;

    Poll(Completed queue, IbvWC[] into, int most) {
      this.queue = queue;
      this.into = into;
      batch = queue.newBatch(most);
    }

    @Override
    public SVCPollCq execute() throws IOException {
      count = queue.drain(batch, into);
      return this;
    }

    @Override
    public int getPolls() {
      return count;
    }

    @Override
    public boolean isValid() {
      return valid;
    }

    @Override
    public SVCPollCq free() {
      valid = false;
      return this;
    }
  }

  static final class Arm extends SVCReqNotify {
    private final Completed queue;
    private final boolean solicitedOnly;
    private boolean valid = true;

    Arm(Completed queue, boolean solicitedOnly) {
      this.queue = queue;
      this.solicitedOnly = solicitedOnly;
    }

    @Override
    public SVCReqNotify execute() throws IOException {
      queue.arm(solicitedOnly);
      return this;
    }

    @Override
    public boolean isValid() {
      return valid;
    }

    @Override
    public SVCReqNotify free() {
      valid = false;
      return this;
    }
  }
}
