package io.nm4j.integration.rdma;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.Node;
import io.nm4j.NodeConfig;
import io.nm4j.integration.contract.ChildClassPath;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/** The guest's two Soft-RoCE devices, and the veth pair between them. */
final class Guest {
  /** A bound on any one wait. Emulation is slow, and slower on a busy host. */
  static final Duration PATIENCE = Duration.ofMinutes(3);

  private Guest() {}

  static NodeConfig on(String device) {
    return NodeConfig.defaults().with("drivers", "ibverbs").with("ib.device", device);
  }

  static long counter(Node node, String name) {
    return node.counters().getOrDefault(name, 0L);
  }

  /** Bytes that depend on their number, so that a receiver can check them. */
  static byte[] pattern(int length) {
    byte[] bytes = new byte[length];
    new SplittableRandom(length).nextBytes(bytes);
    return bytes;
  }

  /** Drops this share of the packets in each direction until it is closed. */
  static AutoCloseable loss(int percent) throws Exception {
    sh("for n in 0 1; do tc qdisc add dev net$n root netem loss " + percent + "%; done");
    return () -> sh("for n in 0 1; do tc qdisc del dev net$n root; done");
  }

  static String sh(String script) throws IOException, InterruptedException {
    return run(List.of("sh", "-ec", script));
  }

  static String run(List<String> command) throws IOException, InterruptedException {
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as("the status of %s, which said: %s", command, output).isZero();
    return output;
  }

  /** The command that runs a class of these tests in a JVM of its own. */
  static List<String> java(List<String> wrapper, Class<?> main) {
    List<String> command = new ArrayList<>(wrapper);
    command.addAll(
        List.of(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "--enable-native-access=ALL-UNNAMED",
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            "-cp",
            ChildClassPath.VALUE,
            main.getName()));
    return command;
  }
}
