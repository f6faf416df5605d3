package io.nm4j.integration.limits;

import static io.nm4j.integration.contract.Cluster.await;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.NodeUrl;
import io.nm4j.integration.contract.Cluster;
import io.nm4j.integration.contract.PeerJvm;
import io.nm4j.integration.contract.PeerProgram;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Nodes under a seccomp filter, which a child JVM installs for its own new threads. */
@Tag("full")
@EnabledOnOs(value = OS.LINUX, architectures = "amd64")
class DeniedCallsTest {
  private final Cluster cluster = new Cluster(_ -> Map.of(), 1);

  @AfterEach
  void close() {
    cluster.close();
  }

  @ParameterizedTest
  @CsvSource({
    "memfd_create, 319, 1, tcp",
    "memfd_create, 319, 38, tcp",
    "sendmsg, 46, 1, tcp",
    "recvmsg, 47, 1, tcp",
    "accept4, 288, 38, tcp",
    "ppoll, 271, 1, shm",
    "epoll_pwait2, 441, 38, shm"
  })
  void aNodeFallsBackAndSaysWhy(String call, int number, int errno, String driver) {
    PeerJvm server = cluster.peer();
    PeerJvm filtered = cluster.peer();

    filtered.run(Filtered.class, server.url(), number, errno, server.url().encode());

    assertThat(filtered.readLine()).isEqualTo(driver);
    assertThat(filtered.readLine()).contains(driver.equals("shm") ? "running" : call + " failed");
  }

  static final class Filtered implements PeerProgram {
    private static final int PR_SET_SECCOMP = 22;
    private static final int PR_SET_NO_NEW_PRIVS = 38;
    private static final int SECCOMP_MODE_FILTER = 2;
    private static final int LOAD_CALL_NUMBER = 0x20;
    private static final int SKIP_UNLESS_EQUAL = 0x0100_0015;
    private static final int RETURN = 0x06;
    private static final int SECCOMP_RET_ERRNO = 0x0005_0000;
    private static final int SECCOMP_RET_ALLOW = 0x7fff_0000;

    @Override
    public void run(Node unfiltered, Gate unused, List<String> arguments) {
      deny(Integer.parseInt(arguments.get(0)), Integer.parseInt(arguments.get(1)));
      try (Node node = Node.open();
          var _ = node.allocate(4096)) {
        Gate gate = node.gate(NodeUrl.parse(arguments.get(2)));
        PeerJvm.echo(gate);
        // Long enough for the progress thread to sleep.
        Cluster.pause(Duration.ofMillis(100));
        PeerJvm.echo(gate);
        await(gate.flush());
        System.out.println(gate.driver());
        System.out.println(node.unusedDrivers().getOrDefault("shm", "running"));
      }
    }

    @SuppressWarnings("restricted")
    private static void deny(int call, int errno) {
      Linker linker = Linker.nativeLinker();
      MethodHandle prctl =
          linker.downcallHandle(
              linker.defaultLookup().findOrThrow("prctl"),
              FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_LONG, ADDRESS, JAVA_LONG, JAVA_LONG),
              Linker.Option.firstVariadicArg(1));
      int[] instructions = {
        LOAD_CALL_NUMBER,
        0,
        SKIP_UNLESS_EQUAL,
        call,
        RETURN,
        SECCOMP_RET_ERRNO | errno,
        RETURN,
        SECCOMP_RET_ALLOW
      };
      try (Arena arena = Arena.ofConfined()) {
        long filter = arena.allocateFrom(JAVA_INT, instructions).address();
        MemorySegment program = arena.allocateFrom(JAVA_LONG, instructions.length / 2, filter);
        if ((int) prctl.invoke(PR_SET_NO_NEW_PRIVS, 1, MemorySegment.NULL, 0, 0) != 0
            || (int) prctl.invoke(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, program, 0, 0) != 0) {
          throw new IllegalStateException("the kernel refused the filter");
        }
      } catch (Throwable e) {
        throw new AssertionError(e);
      }
    }
  }
}
