package io.nm4j.ffi;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.foreign.FunctionDescriptor;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NativeTest {
  private static final FunctionDescriptor INT_TO_INT = FunctionDescriptor.of(JAVA_INT, JAVA_INT);

  @Test
  void aCallGivesItsResultAndLeavesTheErrorNumber() {
    assertThat((int) Native.call(Native.libc().findOrThrow("close"), -1)).isEqualTo(-1);
    assertThat(Errno.last()).isEqualTo(Errno.EBADF);
  }

  @Test
  void aFunctionIsCalledThroughItsPointer() throws Throwable {
    MethodHandle call = Native.functionPointer(INT_TO_INT);
    assertThat((int) call.invokeExact(Native.libc().findOrThrow("abs"), -7)).isEqualTo(7);
  }

  @Test
  void aMissingFunctionFailsOnlyWhenItIsCalled() {
    assertThat(Native.library("libnm4j-absent.so")).isEmpty();
    MethodHandle absent = Native.downcall(Native.libc(), "nm4j_absent", INT_TO_INT);
    assertThatThrownBy(() -> absent.invoke(1))
        .isInstanceOf(NativeException.class)
        .hasMessageContaining("nm4j_absent");
  }

  @Test
  void theLockedMemoryLimitIsTheShells() throws Exception {
    String kib = output("sh", "-c", "ulimit -l");
    assertThat(Limits.lockedMemory() / 1024)
        .isEqualTo(kib.equals("unlimited") ? Long.MAX_VALUE / 1024 : Long.parseLong(kib));
  }

  @ParameterizedTest
  @CsvSource({
    "-Dos.name=Plan9, is unsupported",
    "--illegal-native-access=deny, --enable-native-access=ALL-UNNAMED"
  })
  void withoutNativeCodeACallSaysWhy(String option, String reason) throws Exception {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    assertThat(output(java, option, "-cp", System.getProperty("java.class.path"), Open.NAME))
        .startsWith("cannot call epoll_create1")
        .contains(reason);
  }

  private static String output(String... command) throws Exception {
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    try (var reader = process.inputReader()) {
      return reader.readAllAsString().strip();
    }
  }

  static final class Open {
    static final String NAME = Open.class.getName();

    public static void main(String[] args) {
      try {
        new Epoll().close();
      } catch (NativeException e) {
        System.out.println(e.getMessage());
      }
    }
  }
}
