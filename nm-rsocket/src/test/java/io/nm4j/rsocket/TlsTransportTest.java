package io.nm4j.rsocket;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.NodeConfig;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

@Tag("full")
class TlsTransportTest extends TransportKit {
  @TempDir static Path directory;

  TlsTransportTest() {
    super(
        "tcp",
        NodeConfig.defaults()
            .with("tls.keystore", directory.resolve("node.p12").toString())
            .with("tls.password", "changeit"));
  }

  @BeforeAll
  static void makeKeyStore() throws Exception {
    String keytool = Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
    Process process =
        new ProcessBuilder(
                keytool,
                "-genkeypair",
                "-keyalg",
                "EC",
                "-dname",
                "CN=localhost",
                "-storepass",
                "changeit",
                "-keystore",
                "node.p12")
            .directory(directory.toFile())
            .start();
    assertThat(process.waitFor()).isZero();
  }

  /** So that the kit also covers the connection that can move. */
  @Override
  boolean usesFixedAddress() {
    return true;
  }
}
