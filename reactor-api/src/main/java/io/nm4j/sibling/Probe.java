package io.nm4j.sibling;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.NodeConfig;
import io.nm4j.NodeUrl;
import io.nm4j.PeerLostException;
import io.nm4j.core.Engine;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.setting.EngineSettings;
import io.nm4j.core.setting.Units;
import io.nm4j.core.wire.Contact;
import io.nm4j.ibverbs.IbverbsDriver;
import io.nm4j.probe.Line;
import io.nm4j.probe.Status;
import io.nm4j.probe.StatusCodec;
import io.nm4j.probe.Survey;
import io.nm4j.service.FixedAddress;
import io.nm4j.udconnect.query.NodeInfo;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A node of its own that asks one other node questions, unseen by that node's users. For one
 * thread, which each call blocks for about {@code peer.timeout} at most. No error holds the URL.
 */
@SuppressWarnings("exports") // The tool reads the driver's modules itself.
public final class Probe implements AutoCloseable {
  private static final String FIXED = "nm4j://";
  private static final Duration GRACE = Duration.ofSeconds(1);
  private static final Pattern CANNOT_CONNECT =
      Pattern.compile("lost node \\w+: cannot connect([^(]*) \\((.*)\\)");
  private static final String IF_ALIVE =
      "If its process is running, its progress thread may be blocked in a callback: look for the"
          + " thread nm4j-%s in \"jcmd PID Thread.print\".";

  private final Node node;
  private final Engine engine;
  private final Duration patience;
  private final NodeUrl url;
  private final Contact target;
  private @Nullable Line line;

  private interface Query<T> {
    CompletableFuture<T> ask(IbverbsDriver driver, byte[] address) throws UnusableException;
  }

  private Probe(Node node, NodeUrl url) {
    this.node = node;
    this.url = url;
    engine = NodeAccess.engine(node);
    patience = NodeAccess.settings(node).get(EngineSettings.PEER_TIMEOUT);
    target = Contact.parse(url.encode());
  }

  /**
   * Prepares to ask the node of a URL, or whichever is now at {@code nm4j://host:port}.
   *
   * @throws IllegalArgumentException if the text is neither, or a setting is bad
   * @throws IOException if a driver will not start, or nobody at that address gives its URL
   */
  public static Probe of(String text, NodeConfig config) throws IOException {
    FixedAddress address = fixedAddress(text.strip());
    NodeUrl url = address == null ? NodeUrl.parse(text) : null;
    Node node = open(config);
    try {
      return new Probe(
          node,
          Objects.requireNonNull(address == null ? url : NodeAccess.find(node, address).block()));
    } catch (PeerLostException e) {
      node.close();
      throw new IOException(explainVisit(String.valueOf(e.getMessage())), e);
    }
  }

  /** The short id of the node that is asked. */
  public String target() {
    return target.id().toString();
  }

  /** Connects if need be, and names the driver. */
  public String driver() throws IOException {
    var _ = line();
    return node.gate(url).driver();
  }

  /** Once connected, why each other driver was not taken. */
  public Map<String, String> unusedDrivers() {
    return node.gate(url).unusedDrivers();
  }

  /** The time for a message of at least one byte to go to the node's engine and come back whole. */
  public Duration echo(int size) throws IOException {
    byte[] question = new byte[size];
    new SplittableRandom().nextBytes(question);
    question[0] = Line.ECHO;
    Timed answer = ask(question);
    if (!Arrays.equals(answer.message, question)) {
      throw new IOException("node %s sent back other bytes than it was sent".formatted(target()));
    }
    return answer.took;
  }

  public Status status(Survey survey) throws IOException {
    byte[] answer = ask(survey.encode()).message;
    try {
      return StatusCodec.decode(answer);
    } catch (IllegalArgumentException e) {
      throw new IOException(
          "cannot read the answer of node %s: %s".formatted(target(), e.getMessage()), e);
    }
  }

  /** Asks the management agent of the node's nearest RDMA port, with no connection. */
  public NodeInfo portInfo() throws IOException {
    return query(IbverbsDriver::nodeInfo);
  }

  /** As {@link #portInfo}. */
  public Map<String, Long> portCounters() throws IOException {
    return query(IbverbsDriver::portCounters);
  }

  @Override
  public void close() {
    try {
      node.close();
    } catch (PeerLostException _) {
      // Only a question can have been lost, and its asker has been told.
    }
  }

  private static @Nullable FixedAddress fixedAddress(String text) {
    if (!text.regionMatches(true, 0, FIXED, 0, FIXED.length())) {
      return null;
    }
    // The node is asked and not a service, so any name will do.
    int path = text.indexOf('/', FIXED.length());
    try {
      return FixedAddress.parse((path < 0 ? text : text.substring(0, path)) + "/any");
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "a fixed address is nm4j://host:port, with a port from 1 to 65535", e);
    }
  }

  private static String explainVisit(String failure) {
    if (failure.contains("secret is not") || failure.contains("needs a secret")) {
      return failure + "; put that node's secret in NM4J_SECRET";
    }
    return failure.contains("no answer")
        ? failure
            + ".\nA firewall may be in the way, or that node's progress thread may be blocked in a callback."
        : failure;
  }

  /** The environment may be the target's own, whose port this node must not try to take. */
  private static Node open(NodeConfig config) throws IOException {
    NodeConfig caller = config.with("tcp.port", "0").with("tcp.address", "loopback");
    try {
      return NodeAccess.open(NodeAccess.settings(caller).with(EngineSettings.PROBE, "true"));
    } catch (IllegalStateException e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  private Line line() throws IOException {
    if (line == null) {
      Gate gate = node.gate(url);
      Line fresh = new Line(NodeAccess.core(gate));
      CompletableFuture<byte[]> ready = new CompletableFuture<>();
      fresh.receive(
          ready::complete, why -> ready.completeExceptionally(new IOException(why.message())));
      try {
        // The dialler keeps the deadline, and can say what happened on each route.
        var _ = await(ready, patience.plus(GRACE));
      } catch (TimeoutException e) {
        throw new IOException(
            gate.driver().equals("none")
                ? silent()
                : "node %s is reachable over %s, but answers no questions; its release of nm4j may be older than this one"
                    .formatted(target(), gate.driver()),
            e);
      } catch (IOException e) {
        throw new IOException(explain(String.valueOf(e.getMessage())), e);
      }
      line = fresh;
    }
    return line;
  }

  /** Rewords a gate's failure to connect, which speaks of losing a node that was never had. */
  private String explain(String failure) {
    if (failure.contains("the token in the URL is not that node's")) {
      return "node %s refused the URL's token; use the URL that it gives now, from node.url().encode()"
          .formatted(target());
    }
    if (failure.contains("the peer has reached its gate.limit")) {
      return "node %s is busy with other probes, or is of an older release and at its gate.limit; try again"
          .formatted(target());
    }
    Matcher parts = CANNOT_CONNECT.matcher(failure);
    if (!parts.matches()) {
      return failure;
    }
    String drivers = parts.group(2).replaceAll("(^|; )(shm|ibverbs|tcp): ", "\n  $2: ");
    String hint = drivers.contains("no answer") ? "\n" + IF_ALIVE.formatted(target()) : "";
    return "cannot connect to node " + target() + parts.group(1) + ":" + drivers + hint;
  }

  private Timed ask(byte[] question) throws IOException {
    Line open = line();
    CompletableFuture<Timed> answer = new CompletableFuture<>();
    engine
        .loop()
        .submit(
            () -> {
              long began = System.nanoTime();
              open.receive(
                  message -> answer.complete(new Timed(message, System.nanoTime() - began)),
                  why -> answer.completeExceptionally(new IOException(why.message())));
              open.send(question, () -> {});
            });
    try {
      Timed timed = await(answer, patience);
      if (timed.message.length == 0 || timed.message[0] != question[0]) {
        throw new IOException("node %s could not answer; it may be closing".formatted(target()));
      }
      return timed;
    } catch (TimeoutException e) {
      throw new IOException(silent(), e);
    }
  }

  private <T> T query(Query<T> query) throws IOException {
    CompletableFuture<T> answer =
        CompletableFuture.completedFuture(query)
            .thenComposeAsync(this::start, engine.loop()::submit);
    try {
      return await(answer, patience);
    } catch (TimeoutException e) {
      throw new IOException(unanswered(), e);
    } catch (IOException e) {
      String reason = String.valueOf(e.getMessage());
      if (reason.endsWith("STALE")) {
        throw new IOException(
            "node %s has ended, and another has its place on that port".formatted(target()), e);
      }
      throw reason.endsWith("TIMED_OUT") ? new IOException(unanswered(), e) : e;
    }
  }

  private <T> CompletableFuture<T> start(Query<T> query) {
    byte[] address = target.address("ibverbs");
    try {
      if (address == null) {
        throw new UnusableException("node " + target() + " does not run it");
      }
      if (!(engine.driver("ibverbs") instanceof IbverbsDriver driver)) {
        throw new UnusableException(
            "it is not running here: " + engine.idleDrivers().get("ibverbs"));
      }
      return query.ask(driver, address);
    } catch (UnusableException e) {
      return CompletableFuture.failedFuture(
          new IOException("only ibverbs can ask with no connection, and " + e.getMessage(), e));
    }
  }

  private String silent() {
    return "node %s did not answer within %s.\n%s"
        .formatted(target(), Units.formatDuration(patience), IF_ALIVE.formatted(target()));
  }

  private String unanswered() {
    return silent() + "\nA port is also silent if the key in the URL is not its own.";
  }

  private static <T> T await(CompletableFuture<T> future, Duration limit)
      throws IOException, TimeoutException {
    try {
      return future.get(limit.toNanos(), TimeUnit.NANOSECONDS);
    } catch (ExecutionException e) {
      throw new IOException(Objects.requireNonNullElse(e.getCause(), e).getMessage(), e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted");
    }
  }

  private static final class Timed {
    final byte[] message;
    final Duration took;

    Timed(byte[] message, long nanos) {
      this.message = message;
      took = Duration.ofNanos(nanos);
    }
  }
}
