package io.nm4j.integration.containers;

import static org.awaitility.Awaitility.await;

import com.github.dockerjava.api.model.Device;
import com.github.dockerjava.api.model.Ulimit;
import io.nm4j.integration.release.Release;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.awaitility.core.ConditionTimeoutException;
import org.testcontainers.containers.BindMode;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.output.OutputFrame;
import org.testcontainers.containers.startupcheck.IsRunningStartupCheckStrategy;
import org.testcontainers.utility.DockerImageName;

/** TwoWayStream in a container that is set up as those of docker/compose.yaml are. */
final class NodeContainer extends GenericContainer<NodeContainer> {
  /**
   * Only a hang reaches this bound on a wait. A container starts two JVMs before it prints
   * anything, which takes minutes in an emulated guest on a busy host.
   */
  static final Duration PATIENCE = Duration.ofMinutes(15);

  /**
   * A dial tries TCP too once ibverbs has had a third of this time, in which both ends must load
   * and link cold code. A longer time would delay the report of the killed peer.
   */
  private static final String PEER_TIMEOUT = "160s";

  static final String SOFT = "soft";
  private static final String ENDLESS = "999999999";

  private final List<String> lines = new CopyOnWriteArrayList<>();
  private volatile boolean outputEnded;

  private NodeContainer(Image image, String device, String... address) {
    super(DockerImageName.parse(image.name()));
    var command = new ArrayList<>(List.of("exec", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));
    command.addAll(List.of("-cp", "examples", "TwoWayStream", ENDLESS));
    command.addAll(List.of(address));
    withCommand(command.toArray(String[]::new));
    withEnv("NM4J_DRIVERS", "ibverbs,tcp");
    withEnv("NM4J_IB_DEVICE", device);
    withEnv("NM4J_PEER_TIMEOUT", PEER_TIMEOUT);
    // A spinning thread would take the guest's processor from the peer for which it waits.
    withEnv("NM4J_SPIN", "0");
    withNetworkMode("host");
    withFileSystemBind(Release.JDK.toString(), "/opt/java/openjdk", BindMode.READ_ONLY);
    if (!device.equals(SOFT)) {
      withCreateContainerCmdModifier(
          create ->
              create
                  .getHostConfig()
                  .withDevices(new Device("rwm", "/dev/infiniband", "/dev/infiniband"))
                  .withUlimits(List.of(new Ulimit("memlock", -1L, -1L))));
    }
    withImagePullPolicy(_ -> false);
    withStartupCheckStrategy(new IsRunningStartupCheckStrategy().withTimeout(PATIENCE));
    withLogConsumer(this::record);
  }

  static NodeContainer server(Image image, String device, int port) {
    return new NodeContainer(image, device).withEnv("NM4J_TCP_PORT", Integer.toString(port));
  }

  static NodeContainer client(Image image, String device, int port) {
    return new NodeContainer(image, device, "nm4j://127.0.0.1:" + port + "/numbers");
  }

  /** Waits for the first line of its output that starts so. Log records may come in between. */
  String line(String start) {
    String problem = "no line starts with \"" + start + "\" among ";
    try {
      await().atMost(PATIENCE).until(() -> outputEnded || find(start).isPresent());
    } catch (ConditionTimeoutException e) {
      throw new AssertionError(problem + lines, e);
    }
    return find(start)
        .orElseThrow(() -> new AssertionError("the output has ended, and " + problem + lines));
  }

  void kill() {
    getDockerClient().killContainerCmd(getContainerId()).withSignal("KILL").exec();
  }

  int exitStatus() {
    return getDockerClient()
        .waitContainerCmd(getContainerId())
        .start()
        .awaitStatusCode(PATIENCE.toSeconds(), TimeUnit.SECONDS);
  }

  private Optional<String> find(String start) {
    return lines.stream().filter(line -> line.startsWith(start)).findFirst();
  }

  private void record(OutputFrame frame) {
    if (frame.getType() == OutputFrame.OutputType.END) {
      outputEnded = true;
      return;
    }
    for (String line : frame.getUtf8String().lines().toList()) {
      System.out.printf("%tT %s: %s%n", System.currentTimeMillis(), getContainerName(), line);
      lines.add(line);
    }
  }
}
