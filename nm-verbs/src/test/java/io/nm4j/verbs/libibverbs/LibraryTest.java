package io.nm4j.verbs.libibverbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nm4j.ffi.Errno;
import io.nm4j.verbs.VerbsException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
class LibraryTest {
  private final Library libc = new Library("libc.so.6", "libc6");

  @Test
  void aCallGivesItsResultAndLeavesItsErrorNumber() {
    assertThat(libc.call("labs", -5_000_000_000L)).isEqualTo(5_000_000_000L);
    assertThat((int) libc.call("close", -1)).isEqualTo(-1);
    assertThat(Errno.last()).isEqualTo(Errno.EBADF);
  }

  @Test
  void aMissingFunctionIsRefusedByName() {
    assertThatThrownBy(() -> libc.call("rdma_listen"))
        .isInstanceOf(VerbsException.class)
        .hasMessageStartingWith("libc.so.6 has no rdma_listen; install");
  }

  @Test
  void aMissingLibraryNamesItsPackage() {
    assertThatThrownBy(() -> new Library("libabsent.so.1", "libabsent1").call("absent"))
        .isInstanceOf(VerbsException.class)
        .hasMessage("cannot load libabsent.so.1; install rdma-core (on Debian, libabsent1)");
  }
}
