package io.nm4j.integration.tcp;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Two network namespaces joined by a veth pair, as 192.0.2.1 and 192.0.2.2. Each is held by a
 * process that waits on our pipe, so they need no root and cannot be left behind.
 */
final class TwoHosts implements AutoCloseable {
  private static final String HOLD = "echo ready; exec cat";

  private final List<Process> holders = new ArrayList<>();

  TwoHosts() throws IOException, InterruptedException {
    hold(List.of("unshare", "--user", "--map-root-user", "--net"));
    hold(on(0, "unshare", "--net"));
    addRail("veth0", "192.0.2.");
  }

  /** Joins the hosts by another veth pair, whose addresses end in 1 and 2. */
  void addRail(String device, String prefix) throws IOException, InterruptedException {
    run(
        0,
        "ip link add %1$s type veth peer name %1$s netns %2$d"
            .formatted(device, holders.get(1).pid()));
    for (int host = 0; host < 2; host++) {
      run(host, "ip address add %s%d/24 dev %s".formatted(prefix, host + 1, device));
      run(host, "ip link set " + device + " mtu 9000 gso_max_segs 1 up && ip link set lo up");
    }
    for (int host = 0; host < 2; host++) {
      // The kernel notices the carrier up to a second later.
      run(
          host,
          "for i in $(seq 600); do ip link show "
              + device
              + " | grep -q 'state UP' && exit; sleep 0.1; done; exit 1");
    }
  }

  static String address(int host) {
    return "192.0.2." + (host + 1);
  }

  /** A command that runs on a host. */
  List<String> on(int host, String... command) {
    String holder = Long.toString(holders.get(host).pid());
    return Stream.concat(
            Stream.of("nsenter", "--target", holder, "--user", "--net", "--preserve-credentials"),
            Stream.of(command))
        .toList();
  }

  /** Sends every frame to an address that nobody has, so neither kernel sees anything wrong. */
  void cut() throws IOException, InterruptedException {
    for (int host = 0; host < 2; host++) {
      run(host, "ip neigh replace " + address(1 - host) + " lladdr 02:00:00:00:00:99 dev veth0");
    }
  }

  /** Has the second host drop large packets once they have arrived, so the first learns nothing. */
  void dropLargePackets() throws IOException, InterruptedException {
    run(
        1,
        "nft 'table ip path { chain in { type filter hook input priority 0;"
            + " meta length > 1500 drop; }; }'");
  }

  /** Has the first host's interface reject the large frames that connections have agreed on. */
  void shrinkMtu() throws IOException, InterruptedException {
    run(1, "ip link set veth0 mtu 1500");
  }

  @Override
  public void close() {
    holders.forEach(Process::destroyForcibly);
  }

  private void hold(List<String> prefix) throws IOException {
    Process holder = start(Stream.concat(prefix.stream(), Stream.of("sh", "-c", HOLD)).toList());
    holders.add(holder);
    assertThat(holder.inputReader().readLine()).isEqualTo("ready");
  }

  void run(int host, String script) throws IOException, InterruptedException {
    Process process = start(on(host, "sh", "-c", "PATH=$PATH:/usr/sbin:/sbin; " + script));
    String output = process.inputReader().readAllAsString();
    assertThat(process.waitFor()).as("%s: %s", script, output).isZero();
  }

  private static Process start(List<String> command) throws IOException {
    return new ProcessBuilder(command).redirectErrorStream(true).start();
  }
}
