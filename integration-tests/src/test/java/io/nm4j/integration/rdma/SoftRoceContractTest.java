package io.nm4j.integration.rdma;

import org.junit.jupiter.api.Tag;

/** Through libibverbs. {@link TwoProcessesTest} covers what needs another process. */
@Tag("guest")
class SoftRoceContractTest extends IbverbsContract {
  @Override
  String device(int node) {
    return "rxe" + node % 2;
  }

  @Override
  protected int slowdown() {
    return 50;
  }
}
