package io.nm4j.cli.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.cli.doctor.Finding.Severity;
import io.nm4j.ibverbs.PortListing;
import io.nm4j.verbs.Gid;
import io.nm4j.verbs.GidEntry;
import io.nm4j.verbs.Port;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Checks simulated machines, whose sysfs, procfs and /dev are files in a test directory. */
class RdmaCheckTest {
  private static final String NODE = "dev/infiniband/uverbs3";
  private static final GidEntry ROUTABLE =
      new GidEntry(3, Gid.ofIpv4(0xc0000201), GidEntry.Type.ROCE_V2);

  @TempDir Path root;

  @Test
  void aMachineWithoutRdmaHasNothingToMend() throws IOException {
    limits("65536", "65536");
    assertThat(findings("cannot load libibverbs.so.1; install rdma-core")).isEmpty();
  }

  @Test
  void eachStepFromTheCardToTheLibraryHasItsRemedy() throws IOException {
    write("sys/bus/pci/devices/0000:3b:00.0/class", "0x020700");
    assertRemedy(findings(null), "modprobe mlx5_ib");
    write("sys/class/infiniband/mlx5_0/node_type", "1: CA");
    assertRemedy(findings(null), "modprobe ib_uverbs");
    write("sys/class/infiniband_verbs/uverbs3/ibdev", "mlx5_0");
    assertRemedy(findings(null), "udevadm trigger");
    write(".dockerenv", "");
    assertRemedy(findings(null), "--device /dev/infiniband");
    assertThat(findings(null).getFirst().text())
        .isEqualTo("sysfs shows mlx5_0, but /" + NODE + " is missing");
    Files.createDirectories(root.resolve(NODE));
    assertThat(findings(null).getFirst().text()).contains("will not open");
    Files.delete(root.resolve(NODE));
    write(NODE, "");
    assertRemedy(findings("cannot load libibverbs.so.1; install rdma-core"), "install rdma-core");
    assertRemedy(findings(null), "ibverbs-providers");
  }

  @Test
  void theRemedyForLockedMemoryDependsOnWhoSetTheLimit() throws IOException {
    PortListing.Entry port = port(1, Port.State.ACTIVE, List.of(ROUTABLE), null);
    limits("unlimited", "unlimited");
    assertThat(findings(null, port)).isEmpty();
    limits("65536", "unlimited");
    assertRemedy(findings(null, port), "ulimit -l unlimited");
    limits("65536", "65536");
    assertRemedy(findings(null, port), "limits.conf");
    write(".dockerenv", "");
    assertRemedy(findings(null, port), "--ulimit memlock=-1");
    limits("8388608", "8388608");
    assertThat(findings(null, port)).map(Finding::severity).containsExactly(Severity.NOTE);
  }

  @Test
  void aPortThatIsDownMattersOnlyIfNoOtherIsUp() {
    PortListing.Entry down =
        port(2, Port.State.DOWN, List.of(), "port mlx5_0:2 is DOWN; check its cable");
    assertRemedy(findings(null, down), "check its cable");
    assertThat(findings(null, down, port(1, Port.State.ACTIVE, List.of(ROUTABLE), null)))
        .map(Finding::severity)
        .containsExactly(Severity.NOTE);
  }

  @Test
  void aPortWithoutARoutableGidHasItsRemedy() throws IOException {
    write("sys/class/infiniband/mlx5_0/ports/1/gid_attrs/ndevs/3", "ens1");
    var local = new GidEntry(3, new Gid(0xfe80L << 48, 1), GidEntry.Type.ROCE_V2);
    assertRemedy(
        findings(null, port(1, Port.State.ACTIVE, List.of(local), null)),
        "give ens1 a routable IP address");
    write("run/.containerenv", "");
    assertRemedy(findings(null, port(1, Port.State.ACTIVE, List.of(), "no GID")), "--network host");
  }

  private static void assertRemedy(List<Finding> findings, String remedy) {
    assertThat(findings).map(Finding::severity).containsExactly(Severity.WARNING);
    assertThat(findings.getFirst().remedy()).contains(remedy);
  }

  private static PortListing.Entry port(
      int number, Port.State state, List<GidEntry> gids, String obstacle) {
    var port = new Port(state, Port.LinkLayer.ETHERNET, 0, 4096, 1 << 30, 0, false);
    return new PortListing.Entry(
        "mlx5_0", number, port, gids, true, obstacle == null ? List.of(3) : List.of(), obstacle);
  }

  private List<Finding> findings(String libraryError, PortListing.Entry... ports) {
    var report = new DoctorReport(new PrintWriter(Writer.nullWriter()));
    var system = new SystemFiles(root);
    long limit = system.lockedMemory().map(SystemFiles.Limit::soft).orElse(Long.MAX_VALUE);
    var inventory = new PortListing(false, List.of(ports), Map.of(), limit, 4 << 20);
    var _ =
        new RdmaCheck(report, system, new RequestedDrivers(List.of("auto"), Set.of()))
            .check(inventory, libraryError);
    return report.findings();
  }

  private void limits(String soft, String hard) throws IOException {
    write("proc/self/limits", "Max locked memory         %s    %s    bytes".formatted(soft, hard));
  }

  private void write(String file, String text) throws IOException {
    Files.createDirectories(root.resolve(file).getParent());
    Files.writeString(root.resolve(file), text + "\n");
  }
}
