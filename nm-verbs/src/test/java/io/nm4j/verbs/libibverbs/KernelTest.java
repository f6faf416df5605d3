package io.nm4j.verbs.libibverbs;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class KernelTest {
  private static final String FIRST_NAMESPACE = "         0          0 4294967295\n";

  @Test
  void onlyTheCapabilityInTheFirstUserNamespaceLiftsTheLockedMemoryLimit() {
    String root = "Name:\tjava\nCapEff:\t000001ffffffffff\n";
    String container = "Name:\tjava\nCapEff:\t00000000a80425fb\n";

    assertThat(Kernel.exempt(root, FIRST_NAMESPACE)).isTrue();
    assertThat(Kernel.exempt(container, FIRST_NAMESPACE)).isFalse();
    assertThat(Kernel.exempt(root, "         0       1000          1\n")).isFalse();
    assertThat(Kernel.exempt("", "")).isFalse();
  }
}
