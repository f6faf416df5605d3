package io.nm4j.integration.guest;

import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.EngineFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherConfig;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.launcher.listeners.TestExecutionSummary;

/** The guest's half of {@link GuestTest}: runs the tests whose unique ids a file lists. */
final class GuestRunner implements TestExecutionListener {
  /** Starts a line that names a failed test and says why it failed. */
  static final String FAILURE = "Failed in the guest: ";

  private static final int LONGEST_REASON = 600;

  private long started;

  private GuestRunner() {}

  public static void main(String[] arguments) throws Exception {
    List<String> ids = Files.readAllLines(Path.of(arguments[0]));
    SummaryGeneratingListener listener = new SummaryGeneratingListener();
    LauncherFactory.create(
            LauncherConfig.builder().enableTestExecutionListenerAutoRegistration(false).build())
        .execute(
            LauncherDiscoveryRequestBuilder.request()
                .selectors(ids.stream().map(DiscoverySelectors::selectUniqueId).toList())
                .filters(EngineFilter.includeEngines(GuestTest.ENGINE))
                .configurationParameter("junit.jupiter.execution.timeout.default", "5 m")
                .build(),
            listener,
            new GuestRunner());

    TestExecutionSummary summary = listener.getSummary();
    PrintWriter out = new PrintWriter(System.out, true, StandardCharsets.UTF_8);
    summary.printFailuresTo(out, 30);
    summary.getFailures().forEach(failure -> out.println(FAILURE + brief(failure)));
    out.printf(
        "In the guest, %d of %d tests passed%n",
        summary.getTestsSucceededCount(), summary.getTestsFoundCount());
    // A test that was skipped or aborted counts against the run, as it proved nothing.
    boolean passed =
        summary.getTotalFailureCount() == 0
            && summary.getTestsSucceededCount() > 0
            && summary.getTestsSucceededCount() == summary.getTestsFoundCount();
    Runtime.getRuntime().halt(passed ? 0 : 1);
  }

  private static String brief(TestExecutionSummary.Failure failure) {
    String place =
        Stream.of(failure.getException().getStackTrace())
            .filter(frame -> frame.getClassName().startsWith("io.nm4j.integration."))
            .findFirst()
            .map(frame -> " at " + frame.getFileName() + ":" + frame.getLineNumber())
            .orElse("");
    String reason = failure.getException().toString().replaceAll("\\s+", " ");
    return failure.getTestIdentifier().getLegacyReportingName()
        + place
        + ": "
        + reason.substring(0, Math.min(reason.length(), LONGEST_REASON));
  }

  @Override
  public void executionStarted(TestIdentifier test) {
    started = System.nanoTime();
  }

  @Override
  public void executionFinished(TestIdentifier test, TestExecutionResult result) {
    if (test.isTest()) {
      System.out.printf(
          "%s %s (%.1f s)%n",
          result.getStatus(), test.getLegacyReportingName(), (System.nanoTime() - started) / 1e9);
    }
  }
}
