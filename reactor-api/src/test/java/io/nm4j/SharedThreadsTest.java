package io.nm4j;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.io.TempDir;

/** A thread that outlived the nodes would keep an undeployed application's class loader. */
class SharedThreadsTest {
  /** Runs in a new JVM, since other tests start the shared threads in this one. */
  static final class Application {
    private Application() {}

    public static void main(String[] arguments) throws Exception {
      Set<Thread> before = Thread.getAllStackTraces().keySet();
      int port;
      try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
        port = free.getLocalPort();
      }
      String drivers = arguments[0].equals("tcp") ? "tcp" : arguments[0] + ",tcp";
      NodeConfig config = NodeConfig.defaults().with("drivers", drivers).with("ib.device", "soft");
      try (Node server = Node.open(config.with("tcp.port", String.valueOf(port)));
          Node client = Node.open(config);
          RegisteredBuffer buffer = client.allocate(1 << 20)) {
        server.listen("s").subscribe(c -> c.send(new byte[100_000]).subscribe());
        try (Connection connection = client.connect("nm4j://127.0.0.1:" + port + "/s").block()) {
          connection.receiveInto(buffer.segment()).block();
        }
        buffer.exposeReadOnly().close();
      }
      for (Thread thread : Thread.getAllStackTraces().keySet()) {
        if (!before.contains(thread) && !thread.join(Pair.PATIENCE.dividedBy(4))) {
          throw new AssertionError(thread + " outlives the nodes");
        }
      }
    }
  }

  @OnEveryDriver
  void noThreadOutlivesTheNodes(String driver, @TempDir Path folder) throws Exception {
    Path output = folder.resolve("output");
    String path =
        System.getProperty("java.class.path") + ":" + System.getProperty("jdk.module.path", "");
    Process process =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--enable-native-access=ALL-UNNAMED",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                path,
                Application.class.getName(),
                driver)
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
    try {
      assertThat(process.waitFor(100, TimeUnit.SECONDS)).isTrue();
      assertThat(process.exitValue()).as("%s", Files.readString(output)).isZero();
    } finally {
      process.destroyForcibly();
    }
  }
}
