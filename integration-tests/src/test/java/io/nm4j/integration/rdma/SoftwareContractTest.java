package io.nm4j.integration.rdma;

import io.nm4j.integration.contract.ProcessContract;
import io.nm4j.integration.contract.ShortageContract;
import org.junit.jupiter.api.Disabled;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** On each profile of the software HCA. To keep a plain build short, it runs only the first. */
@EnabledOnOs(OS.LINUX)
class SoftwareContractTest {
  abstract static class OnProfile extends IbverbsContract {
    private final String device;

    OnProfile(String device) {
      this.device = device;
    }

    @Override
    final String device(int node) {
      return device;
    }

    @Override
    protected final int slowdown() {
      return 10;
    }
  }

  @Nested
  class Roce extends OnProfile {
    Roce() {
      super("soft");
    }
  }

  @Nested
  @Tag("full")
  class InfiniBand extends OnProfile implements ProcessContract, ShortageContract {
    InfiniBand() {
      super("soft:infiniband");
    }

    @Test
    @Override
    @Disabled(
        "This device keeps its packets on the heap, and so takes the last of it from the engine")
    public void aMessageWaitsOutAShortageOfHeap() {}

    @Test
    @Override
    @Disabled("This device's thread can die in the full heap, before any packet reaches the engine")
    public void anEngineThatFailsInAFullHeapTellsEverySubscriberAndPeerAndCloses() {}
  }

  @Nested
  @Tag("full")
  class CrowdedRoce extends OnProfile {
    CrowdedRoce() {
      super("soft:crowded-roce");
    }
  }

  @Nested
  @Tag("full")
  class NoSrq extends OnProfile {
    NoSrq() {
      super("soft:no-srq");
    }
  }

  @Nested
  @Tag("full")
  class NoInline extends OnProfile {
    NoInline() {
      super("soft:no-inline");
    }
  }
}
