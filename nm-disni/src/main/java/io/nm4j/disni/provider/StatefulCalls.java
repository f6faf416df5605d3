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
 * DiSNI's stateful verb calls (SVC) that only store their arguments. Each is used by one thread at
 * a time, and holds nothing that needs freeing.
 */
final class StatefulCalls {
  private StatefulCalls() {}

  static final class Register extends SVCRegMr {
    private final PdAdapter domain;
    private final MemorySegment memory;
    private final int access;
    private @Nullable IbvMr region;
    private boolean valid = true;

    Register(PdAdapter domain, MemorySegment memory, int access) {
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
    private final PdAdapter.Region region;
    private boolean valid = true;

    Deregister(PdAdapter.Region region) {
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
    private final CqAdapter queue;
    private final IbvWC[] into;
    private final Completions batch;
    private int count;
    private boolean valid = true;

    Poll(CqAdapter queue, IbvWC[] into, int max) {
      this.queue = queue;
      this.into = into;
      batch = queue.newBatch(max);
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
    private final CqAdapter queue;
    private final boolean solicitedOnly;
    private boolean valid = true;

    Arm(CqAdapter queue, boolean solicitedOnly) {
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
