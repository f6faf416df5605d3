package io.nm4j.integration.limits;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.platform.engine.DiscoverySelector;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.launcher.listeners.TestExecutionSummary;

/**
 * Runs the test of each row of the manual's table of limits, whichever module it is in, in one JVM
 * with a heap of 64 MiB.
 */
class SmallHeapTest {
  private static final Map<String, String> TESTS = tests();

  @Test
  void everyLimitInTheManualHasATest() throws IOException {
    List<String> rows =
        Files.readAllLines(Path.of("../docs/running/limits.md")).stream()
            .filter(
                line ->
                    line.startsWith("| ")
                        && !line.startsWith("| Limit ")
                        && !line.startsWith("| **"))
            .map(line -> line.substring(2, line.indexOf(" |")))
            .toList();

    assertThat(rows).containsExactlyInAnyOrderElementsOf(TESTS.keySet());
  }

  @Test
  @Tag("full")
  @Timeout(value = 10, unit = TimeUnit.MINUTES)
  void everyLimitHoldsInAHeapOf64Mebibytes() throws Exception {
    List<String> command =
        new ArrayList<>(
            List.of(
                "./test-java",
                "-Xmx64m",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                Runner.class.getName()));
    TESTS.values().stream().distinct().forEach(test -> command.add("io.nm4j." + test));
    ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
    builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
    Process child = builder.start();
    try {
      child.inputReader().lines().forEach(System.out::println);
      assertThat(child.waitFor()).as("the child's exit status; its output is above").isZero();
    } finally {
      child.destroyForcibly();
    }
  }

  private static Map<String, String> tests() {
    String table =
        """
        A message received onto the heap | LimitsTest#aMessageOfOneByteOverAGibibyteFailsItsSend
        The same, in a smaller heap | LimitsTest#aMessageThatTheHeapCannotHoldFailsItsSend
        A message sent without a rendezvous | LimitsTest#aSendOfOneByteOver16KibibytesWaitsForItsReceiver
        Unread on one tag | LimitsTest#aSendPastTheWindowOfItsTagWaits
        Unread on one gate | LimitsTest#aSendPastTheBudgetOfItsGateWaits
        Unread on all gates of a node | core.NodeBudgetTest#unreadMessagesOfAllGatesStayWithinTheBudgetAndThenAllArrive
        The same, from peers of the first release | core.NodeBudgetTest#aPeerWithAFixedBudgetKeepsItAndIsRefusedOnlyWhileUnreadMessagesFillTheNode
        Pending sends and flushes on a gate | LimitsTest#onePendingSendTooManyFails
        Pending one-sided operations on a gate | LimitsTest#onePendingAccessTooManyFails
        Gates of a node | LimitsTest#oneGateTooManyIsRefused
        A node URL | LimitsTest#aUrlOfOneCharacterTooManyIsRefused
        The value of a setting | LimitsTest#aSettingJustOutsideItsRangeIsRefusedByName
        A service name | LimitsTest#aServiceNameOfOneByteTooManyIsRefused
        Callers that wait for a service | LimitsTest#oneCallerTooManyForTheBacklogIsRefused
        Connections that one side opens on a gate | LimitsTest#oneConnectionTooManyOnAGateIsRefused
        RSocket frames that wait on a connection | rsocket.RSocketTest#anOverflowEndsTheConnectionByNameAndTheServerKeepsServing
        Sends that wait on a `ReactiveEndpoint` | disni.OutboundMessagesTest#limitsFailOnlyTheSendThatPassesThem
        Ranks of `nm4j run` | cli.ProgramsTest#aBadOptionIsNamedWithStatusTwo
        Ranks of a PMI-1 launcher | ranks.launcher.PmiTest#aJobSizeThatWouldFillTheHeapIsRefused
        Calls of `split` in a rank's life | ranks.FailedCollectivesTest#splitIsRefusedBeforeItsTagSpacesReachThoseOfServices
        Data from one rank for collectives not yet started here | ranks.FailedCollectivesTest#aRankThatRunsFarAheadOfAWantedCallIsRefusedByName
        A line of a rank's output | cli.launch.LineForwarderTest#aLineOfOneByteOverTheLimitComesWholeButInTwoWrites
        A line from a PMI-1 launcher | ranks.launcher.PmiTest#aLineOfOneByteTooManyIsRefused
        A message of `nm4j bench` | cli.ProgramsTest#aBenchMessageOfOneByteTooManyIsRefused
        Probes of `nm4j ping` and `stat` that a node serves at once | integration.limits.ProbeLimitTest#theNinthProbeIsRefused
        Connections of an RDMA port | test.simulation.QueuesTest#oneConnectionPastThePeersSettingIsRefusedByName
        Locked memory for an RDMA port | test.simulation.DevicesTest#nodesShareALockedMemoryLimitUntilEvenTheLeastDoesNotFit
        RDMA ports in a URL | ibverbs.PortAddressTest#anAddressOfOnePortTooManyIsRefused
        TCP addresses in a URL | tcp.WireTest#addressesPastTheLimitAreLeftOut
        Links that have proven no token | FixedAddressTest#pastTheCapTheOldestUnprovenLinkMakesWay
        TCP connections that are not yet a pair | integration.tcp.TcpConnectTest#aCrowdOfSilentCallersIsCappedAndKeepsNoPeerOut
        shm callers that have sent no ring | shm.ShmDriverTest#silentCallersAreCappedAndTimedOutAndKeepNobodyOut
        A TCP packet | tcp.BuffersTest#aLengthThatNoSenderMakesIsRefused
        The payload of a message frame | fuzz.ProtocolLimitsTest#aMessageFrameHolds16Kibibytes
        Open spare offers | fuzz.ProtocolLimitsTest#sixtyFourSpareOffersMayBeOpen
        Unanswered one-sided requests | fuzz.ProtocolLimitsTest#thirtyTwoAccessesMayBeUnanswered
        Leases on the sources of messages | fuzz.ProtocolLimitsTest#aPeerMayHaveGranted1024LeasesOnItsSources
        """;
    Map<String, String> tests = new LinkedHashMap<>();
    table.lines().map(row -> row.split(" \\| ", 2)).forEach(row -> tests.put(row[0], row[1]));
    return tests;
  }

  /** Runs tests that are given as {@code Class#method}, and exits with 0 if each passes. */
  static final class Runner {
    private Runner() {}

    public static void main(String[] tests) throws ClassNotFoundException {
      boolean passed = true;
      for (String test : tests) {
        long start = System.nanoTime();
        SummaryGeneratingListener listener = new SummaryGeneratingListener();
        LauncherFactory.create()
            .execute(
                LauncherDiscoveryRequestBuilder.request()
                    .selectors(select(test.split("#", 2)))
                    .configurationParameter("junit.jupiter.execution.timeout.default", "2 m")
                    .build(),
                listener);
        TestExecutionSummary summary = listener.getSummary();
        summary.printFailuresTo(new PrintWriter(System.out, true, UTF_8), 20);
        boolean good = summary.getTestsSucceededCount() > 0 && summary.getTotalFailureCount() == 0;
        System.out.printf(
            "%s %s (%.1f s)%n",
            good ? "passed" : "FAILED", test, (System.nanoTime() - start) / 1e9);
        passed &= good;
      }
      Runtime.getRuntime().halt(passed ? 0 : 1);
    }

    private static DiscoverySelector select(String[] names) throws ClassNotFoundException {
      Class<?> type = Class.forName(names[0]);
      return Stream.of(type.getDeclaredMethods())
          .filter(method -> method.getName().equals(names[1]))
          .map(method -> DiscoverySelectors.selectMethod(type, method))
          .findAny()
          .orElseThrow(() -> new AssertionError(type + " has no test " + names[1]));
    }
  }
}
