package io.nm4j.integration.limits;

import static io.nm4j.integration.contract.Cluster.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.NodeUrl;
import io.nm4j.integration.contract.Cluster;
import io.nm4j.integration.contract.PeerJvm;
import io.nm4j.integration.contract.PeerProgram;
import java.io.File;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Nodes under a seccomp filter, which a child JVM installs for its own new threads. */
@Tag("full")
@EnabledOnOs(value = OS.LINUX, architectures = "amd64")
class DeniedCallsTest {
  private static final int CLONE = 56;
  private static final int SCHED_SETAFFINITY = 203;
  private static final int CLONE3 = 435;
  private static final int EAGAIN = 11;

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
    "sched_yield, 24, 1, shm",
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

  @Test
  void nodesThatShareACoreLiveUnderAFilterThatKillsForAChangeOfAffinity() {
    PeerJvm child = cluster.peer();

    child.run(PacedEchoes.class, child.url());

    assertThat(child.readLine()).isEqualTo("answered over shm");
  }

  @Test
  void openingANodeWithNoThreadToSpareSaysSoAndLeavesNothingOpen() {
    PeerJvm child = cluster.peer(List.of(), List.of("-Xlog:disable"));

    child.run(OpenWithoutThreads.class, child.url());

    assertThat(child.readLine()).contains("cannot start the node's progress thread");
    assertThat(child.readLine()).isEqualTo("0 descriptors more");
  }

  @Test
  void aNodeThatCanStartNoMoreThreadsServesBothKindsOfDriver() {
    PeerJvm server = cluster.peer(List.of(), List.of("-Xlog:disable"));
    server.run(DenyThreadsToTheEngine.class, server.url());
    assertThat(server.readLine()).isEqualTo("denied");
    Gate tcp = cluster.node("drivers=tcp").gate(server.url());
    Gate shm = cluster.node("drivers=shm").gate(server.url());

    for (Gate gate : List.of(tcp, tcp, shm, tcp, tcp, shm)) {
      // Long enough for the progress thread to sleep.
      Cluster.pause(Duration.ofMillis(50));
      PeerJvm.echo(gate);
    }
  }

  /** Pauses between requests, so that the threads of two nodes keep waking on one core. */
  static final class PacedEchoes implements PeerProgram {
    @Override
    public void run(Node unfiltered, Gate unused, List<String> arguments) {
      Seccomp.killFor(SCHED_SETAFFINITY);
      try (Node server = Node.open();
          Node client = Node.open()) {
        server.receive(1).concatMap(ping -> ping.source().send(2, ping.bytes())).subscribe();
        Gate gate = client.gate(server.url());
        for (int i = 0; i < 2000; i++) {
          await(gate.send(1, new byte[8]).then(gate.receiveOne(2)));
          LockSupport.parkNanos(300_000);
        }
        System.out.println("answered over " + gate.driver());
      }
    }
  }

  static final class OpenWithoutThreads implements PeerProgram {
    @Override
    public void run(Node node, Gate unused, List<String> arguments) {
      Seccomp.deny(CLONE3, EAGAIN);
      Seccomp.deny(CLONE, EAGAIN);
      File descriptors = new File("/proc/self/fd");
      int before = descriptors.list().length;
      try (Node opened = Node.open()) {
        System.out.println("opened " + opened);
      } catch (IllegalStateException e) {
        System.out.println(e.getMessage());
      }
      System.out.println(Math.max(0, descriptors.list().length - before) + " descriptors more");
    }
  }

  static final class DenyThreadsToTheEngine implements PeerProgram {
    @Override
    public void run(Node node, Gate self, List<String> arguments) {
      node.receiveOne(1)
          .subscribe(
              _ -> {
                Seccomp.deny(CLONE3, EAGAIN);
                Seccomp.deny(CLONE, EAGAIN);
                System.out.println("denied");
              });
      await(self.send(1, new byte[0]));
    }
  }

  static final class Filtered implements PeerProgram {
    @Override
    public void run(Node unfiltered, Gate unused, List<String> arguments) {
      Seccomp.deny(Integer.parseInt(arguments.get(0)), Integer.parseInt(arguments.get(1)));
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
  }
}
