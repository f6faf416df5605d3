package io.nm4j.integration.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.cli.Main;
import io.nm4j.cli.doctor.Doctor;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

/** Doctor, ping and stat on the real libibverbs. A JVM is slow to start here, so they share one. */
@Tag("guest")
class SoftRoceDiagnosisTest {
  /** As in a container that was given one of the two devices. */
  private static final String HIDE_RXE1 =
      "cp -a /dev/infiniband/uverbs0 /dev/shm; mount -t tmpfs none /dev/infiniband;"
          + " mv /dev/shm/uverbs0 /dev/infiniband; exec \"$@\"";

  @Test
  void theCommandsUseOneDeviceAndExplainTheOther() throws Exception {
    List<String> wrapper = List.of("unshare", "--mount", "sh", "-ec", HIDE_RXE1, "sh");

    assertThat(Guest.run(Guest.java(wrapper, Commands.class)))
        .contains("at its port rxe0:1, with no connection", "answer 1 in ")
        .contains("asked over ibverbs: 1 gate, 1 stalled", "tag 7 from ", "no receive matches")
        .containsPattern("(?s)Port rxe0:1: .*rcvd_pkts=[1-9]")
        .contains("rxe0:1: ACTIVE, Ethernet, MTU 4096")
        .containsPattern("RoCE v2 +::ffff:192.0.2.1 +net0 +<- chosen")
        .contains("sysfs shows rxe1, but /dev/infiniband/uverbs1 is missing")
        .contains("passed the self-test on rxe0:1", "0 problems");
  }

  static final class Commands {
    public static void main(String[] arguments) {
      System.setProperty("nm4j.drivers", "ibverbs");
      System.setProperty("nm4j.peer.timeout", "60s");
      try (Node target = Node.open()) {
        Gate self = target.gate(target.url());
        self.send(7, new byte[3]).then(self.flush()).block(Guest.PATIENCE);
        String url = target.url().encode();
        new CommandLine(Main.class).execute("ping", "--no-connect", "-c", "1", url);
        new CommandLine(Main.class).execute("stat", url);
      }
      Doctor.main(arguments);
    }

    private Commands() {}
  }
}
