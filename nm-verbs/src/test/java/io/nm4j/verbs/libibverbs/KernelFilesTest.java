package io.nm4j.verbs.libibverbs;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class KernelFilesTest {
  private static final String FIRST_NAMESPACE = "         0          0 4294967295\n";

  @Test
  void onlyTheCapabilityInTheFirstUserNamespaceLiftsTheLockedMemoryLimit() {
    String root = "Name:\tjava\nCapEff:\t000001ffffffffff\n";
    String container = "Name:\tjava\nCapEff:\t00000000a80425fb\n";

    assertThat(KernelFiles.isExempt(root, FIRST_NAMESPACE)).isTrue();
    assertThat(KernelFiles.isExempt(container, FIRST_NAMESPACE)).isFalse();
    assertThat(KernelFiles.isExempt(root, "         0       1000          1\n")).isFalse();
    assertThat(KernelFiles.isExempt("", "")).isFalse();
  }

  @Test
  void aDeviceIsNearIfTheProcessMayRunOnOneOfItsProcessors() {
    String status = "Name:\tjava\nCpus_allowed:\t00000001,00000000\nCpus_allowed_list:\t32\n";
    assertThat(KernelFiles.sharesProcessors(status, "ffffffff,00000000\n")).isTrue();
    assertThat(KernelFiles.sharesProcessors(status, "00000000,ffffffff\n")).isFalse();
    assertThat(KernelFiles.sharesProcessors(status, "")).isTrue();
  }
}
