package io.nm4j.integration.guest;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.EngineFilter;
import org.junit.platform.launcher.TagFilter;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/**
 * Runs every test of this module that is tagged {@code guest} on Soft-RoCE, in one boot of {@code
 * rxe-vm}. The build never runs those tests on the host. {@code -Dguest=REGEX} picks the ones whose
 * {@code Class#method} contains a match:
 *
 * <pre>mvn package -Pfull -pl integration-tests -am -Dtest=GuestTest -Dguest=SoftRoce</pre>
 */
@Tag("full")
class GuestTest {
  static final String ENGINE = "junit-jupiter";
  private static final int LIMIT_SECONDS = 1200;

  @Test
  @Timeout(value = LIMIT_SECONDS + 120, unit = TimeUnit.SECONDS)
  void guestTestsPassOnSoftRoce() throws Exception {
    // Discovery is slow under emulation, so the host does it.
    List<String> tests = discover(Pattern.compile(System.getProperty("guest", "")));
    assertThat(tests).as("tests tagged guest").isNotEmpty();
    Path list = Files.write(Path.of("target", "guest-tests.txt"), tests);

    ProcessBuilder builder =
        new ProcessBuilder(
            Path.of("rxe-vm").toAbsolutePath().toString(),
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "--enable-native-access=ALL-UNNAMED",
            "-ea",
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            "-cp",
            System.getProperty("java.class.path"),
            GuestRunner.class.getName(),
            list.toString());
    builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
    builder.environment().put("RXE_TIMEOUT", Integer.toString(LIMIT_SECONDS));
    Process guest = builder.redirectErrorStream(true).start();
    try (BufferedReader output = guest.inputReader()) {
      List<String> failures = new ArrayList<>();
      for (String line = output.readLine(); line != null; line = output.readLine()) {
        System.out.println(line);
        if (line.startsWith(GuestRunner.FAILURE)) {
          failures.add(line);
        }
      }
      // The build's summary shows this message, and the guest's output is far above it.
      assertThat(failures).withFailMessage(() -> String.join("\n", failures)).isEmpty();
      assertThat(guest.waitFor()).as("the guest's exit status; its output is above").isZero();
    } finally {
      guest.descendants().forEach(ProcessHandle::destroy);
      guest.destroy();
    }
  }

  private static List<String> discover(Pattern wanted) throws Exception {
    Path classes =
        Path.of(GuestTest.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    TestPlan plan =
        LauncherFactory.create()
            .discover(
                LauncherDiscoveryRequestBuilder.request()
                    .selectors(DiscoverySelectors.selectClasspathRoots(Set.of(classes)))
                    .filters(EngineFilter.includeEngines(ENGINE), TagFilter.includeTags("guest"))
                    .build());
    return plan.getRoots().stream()
        .flatMap(root -> plan.getDescendants(root).stream())
        .filter(
            test ->
                test.getSource().orElse(null) instanceof MethodSource method
                    && wanted.matcher(method.getClassName() + "#" + method.getMethodName()).find())
        .map(TestIdentifier::getUniqueId)
        .toList();
  }
}
