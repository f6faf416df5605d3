package io.nm4j.integration.tcp;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.NodeConfig;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;

/**
 * Key stores for tests, made once by keytool. All but the stranger's are signed by one authority.
 */
final class Certificates {
  static final String PASSWORD = "changeit";
  private static final Map<String, Path> MADE = new HashMap<>();

  private Certificates() {}

  /** For localhost and 192.0.2.100, with this common name. */
  static Path of(String name) {
    return make(name, "-signer", "ca", "-ext", "san=dns:localhost,ip:192.0.2.100");
  }

  static Path expired() {
    return make(
        "expired",
        "-signer",
        "ca",
        "-ext",
        "san=dns:localhost",
        "-startdate",
        "-9d",
        "-validity",
        "1");
  }

  static Path forAnotherHost() {
    return make("elsewhere", "-signer", "ca", "-ext", "san=dns:elsewhere.test");
  }

  /** Signed by itself, under the authority's name so that a client does offer it. */
  static Path untrusted() {
    return make("stranger", "-dname", "CN=ca", "-ext", "san=dns:localhost");
  }

  static synchronized Path trustStore() {
    return MADE.computeIfAbsent(
        "trust",
        _ ->
            unchecked(
                () -> {
                  Path authority =
                      Files.createTempDirectory(Path.of("target"), "certificates")
                          .toAbsolutePath()
                          .resolve("ca.p12");
                  keytool(authority, "ca", "-ext", "bc:c", "-startdate", "-10d");
                  KeyStore trust = empty();
                  trust.setCertificateEntry("ca", read(authority).getCertificate("ca"));
                  return write(trust, authority.resolveSibling("trust.p12"));
                }));
  }

  static Map<String, String> settings(Path keyStore) {
    return Map.of(
        "drivers",
        "tcp",
        "tls.keystore",
        keyStore.toString(),
        "tls.truststore",
        trustStore().toString(),
        "tls.password",
        PASSWORD);
  }

  static NodeConfig config(Path keyStore) {
    NodeConfig config = NodeConfig.defaults();
    for (var setting : settings(keyStore).entrySet()) {
      config = config.with(setting.getKey(), setting.getValue());
    }
    return config;
  }

  private static synchronized Path make(String name, String... options) {
    Path trust = trustStore();
    return MADE.computeIfAbsent(
        name,
        _ ->
            unchecked(
                () -> {
                  Path file =
                      Files.copy(
                          trust.resolveSibling("ca.p12"), trust.resolveSibling(name + ".p12"));
                  keytool(file, name, options);
                  KeyStore store = read(file);
                  store.deleteEntry("ca");
                  return write(store, file);
                }));
  }

  private static void keytool(Path file, String name, String... options) throws Exception {
    var command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString(),
                "-J-XX:TieredStopAtLevel=1",
                "-genkeypair",
                "-keyalg",
                "EC",
                "-groupname",
                "secp256r1",
                "-alias",
                name,
                "-storepass",
                PASSWORD,
                "-keystore",
                file.toString()));
    command.addAll(List.of(options));
    if (!command.contains("-dname")) {
      command.addAll(List.of("-dname", "CN=" + name));
    }
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    String output = process.inputReader().readAllAsString();
    assertThat(process.waitFor()).as(output).isZero();
  }

  private static KeyStore empty() throws Exception {
    KeyStore store = KeyStore.getInstance("PKCS12");
    store.load(null, null);
    return store;
  }

  static KeyStore read(Path file) throws Exception {
    return KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray());
  }

  private static Path write(KeyStore store, Path file) throws Exception {
    try (var out = Files.newOutputStream(file)) {
      store.store(out, PASSWORD.toCharArray());
    }
    return file;
  }

  private static Path unchecked(Callable<Path> task) {
    try {
      return task.call();
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
  }
}
