package io.nm4j.cli.query;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.NodeConfig;
import io.nm4j.NodeUrl;
import io.nm4j.PeerLostException;
import io.nm4j.bridge.NodeAccess;
import io.nm4j.core.Engine;
import io.nm4j.core.driver.DriverNames;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.setting.EngineSettings;
import io.nm4j.core.setting.Units;
import io.nm4j.core.spi.ConnectFailure;
import io.nm4j.core.spi.ConnectFailure.Cause;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.FailureException;
import io.nm4j.core.wire.Contact;
import io.nm4j.ibverbs.IbverbsDriver;
import io.nm4j.service.FixedAddress;
import io.nm4j.status.Status;
import io.nm4j.status.StatusChannel;
import io.nm4j.status.StatusCodec;
import io.nm4j.status.StatusQuery;
import io.nm4j.udconnect.query.NodeInfo;
import io.nm4j.udconnect.query.QueryException;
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
import org.jspecify.annotations.Nullable;
import reactor.core.Exceptions;

/**
 * A node of its own that asks one other node questions, unseen by that node's users. For one
 * thread, which each call blocks for about {@code peer.timeout} at most. No error holds the URL.
 */
public final class StatusClient implements AutoCloseable {
  private static final String FIXED = "nm4j://";
  private static final Duration GRACE = Duration.ofSeconds(1);

  private static final String IF_ALIVE =
      "If its process is running, its progress thread may be blocked in a callback: look for the"
          + " thread nm4j-%s in \"jcmd PID Thread.print\".";

  private final Node node;
  private final Engine engine;
  private final Duration timeout;
  private final NodeUrl url;
  private final Contact target;
  private @Nullable StatusChannel channel;

  private interface Query<T> {
    CompletableFuture<T> ask(IbverbsDriver driver, byte[] address) throws UnusableException;
  }

  private StatusClient(Node node, NodeUrl url) {
    this.node = node;
    this.url = url;
    engine = NodeAccess.get().wholeEngine(node);
    timeout = engine.peerTimeout();
    target = Contact.parse(url.encode());
  }

  /**
   * Prepares to ask the node of a URL, or whichever is now at {@code nm4j://host:port}.
   *
   * @throws IllegalArgumentException if the text is neither, or a setting is bad
   * @throws IOException if a driver will not start, or nobody at that address gives its URL
   */
  public static StatusClient of(String text, NodeConfig config) throws IOException {
    FixedAddress address = fixedAddress(text.strip());
    NodeUrl url = address == null ? NodeUrl.parse(text) : null;
    Node node = open(config);
    try {
      return new StatusClient(
          node, address == null ? Objects.requireNonNull(url) : resolve(node, address));
    } catch (IOException | PeerLostException e) {
      node.close();
      throw new IOException(e.getMessage(), e);
    }
  }

  /** The short id of the node that is asked. */
  public String target() {
    return target.id().toString();
  }

  /** Connects if need be, and names the driver. */
  public String driver() throws IOException {
    var _ = channel();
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
    question[0] = StatusChannel.ECHO;
    Timed answer = ask(question);
    if (!Arrays.equals(answer.message, question)) {
      throw new IOException("node %s sent back other bytes than it was sent".formatted(target()));
    }
    return answer.took;
  }

  public Status status(StatusQuery query) throws IOException {
    byte[] answer = ask(query.encode()).message;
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

  private static NodeUrl resolve(Node node, FixedAddress address) throws IOException {
    try {
      return NodeUrl.parse(
          Objects.requireNonNull(NodeAccess.get().resolve(node, address).block()).encode());
    } catch (RuntimeException e) {
      if (!(Exceptions.unwrap(e) instanceof FailureException failed)) {
        throw e;
      }
      String advice = "";
      if (hasCause(failed.failure(), Cause.WRONG_SECRET)) {
        advice = "; put that node's secret in NM4J_SECRET";
      } else if (hasCause(failed.failure(), Cause.NO_ANSWER)) {
        advice =
            ".\nA firewall may be in the way, or that node's progress thread may be blocked in a callback.";
      }
      throw new IOException(failed.getMessage() + advice, e);
    }
  }

  private static boolean hasCause(Failure failure, Cause cause) {
    return failure.detail() != null && failure.detail().causes().contains(cause);
  }

  /** The environment may be the target's own, whose port this node must not try to take. */
  private static Node open(NodeConfig config) throws IOException {
    NodeConfig caller = config.with("tcp.port", "0").with("tcp.address", "loopback");
    try {
      return NodeAccess.get()
          .open(NodeAccess.get().settings(caller).with(EngineSettings.STATUS_CLIENT, "true"));
    } catch (IllegalStateException e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  private StatusChannel channel() throws IOException {
    if (channel == null) {
      Gate gate = node.gate(url);
      StatusChannel fresh = new StatusChannel(NodeAccess.get().endpoint(gate));
      CompletableFuture<byte[]> ready = new CompletableFuture<>();
      fresh.receive(
          ready::complete, why -> ready.completeExceptionally(new IOException(explain(why))));
      try {
        // The dialler keeps the deadline, and can say what happened on each route.
        var _ = await(ready, timeout.plus(GRACE));
      } catch (TimeoutException e) {
        throw new IOException(
            gate.driver().equals("none")
                ? silent()
                : "node %s is reachable over %s, but answers no questions; its release of nm4j may be older than this one"
                    .formatted(target(), gate.driver()),
            e);
      }
      channel = fresh;
    }
    return channel;
  }

  /** Rewords a gate's failure to connect, which speaks of losing a node that was never had. */
  private String explain(Failure failure) {
    if (hasCause(failure, Cause.WRONG_TOKEN)) {
      return "node %s refused the URL's token; use the URL that it gives now, from node.url().encode()"
          .formatted(target());
    }
    if (hasCause(failure, Cause.TOO_MANY_GATES)) {
      return "node %s is busy with other probes, or is of an older release and at its gate.limit; try again"
          .formatted(target());
    }
    ConnectFailure detail = failure.detail();
    if (detail == null) {
      return failure.message();
    }
    StringBuilder text = new StringBuilder("cannot connect to node " + target());
    text.append(detail.timedOut() ? " within " + Units.formatDuration(timeout) : "").append(':');
    detail.reasons().forEach((driver, reason) -> text.append("\n  " + driver + ": " + reason));
    return text + (hasCause(failure, Cause.NO_ANSWER) ? "\n" + IF_ALIVE.formatted(target()) : "");
  }

  private Timed ask(byte[] question) throws IOException {
    StatusChannel open = channel();
    CompletableFuture<Timed> answer = new CompletableFuture<>();
    engine
        .executor()
        .submit(
            () -> {
              long began = System.nanoTime();
              open.receive(
                  message -> answer.complete(new Timed(message, System.nanoTime() - began)),
                  why -> answer.completeExceptionally(new IOException(why.message())));
              open.send(question, () -> {});
            });
    try {
      Timed timed = await(answer, timeout);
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
            .thenComposeAsync(this::start, engine.executor()::submit);
    try {
      return await(answer, timeout);
    } catch (TimeoutException e) {
      throw new IOException(unanswered(), e);
    } catch (IOException e) {
      if (!(e.getCause() instanceof QueryException failed)) {
        throw e;
      }
      if (failed.isStale()) {
        throw new IOException(
            "node %s has ended, and another has its place on that port".formatted(target()), e);
      }
      throw failed.isTimeout() ? new IOException(unanswered(), e) : e;
    }
  }

  private <T> CompletableFuture<T> start(Query<T> query) {
    byte[] address = target.address(DriverNames.IBVERBS);
    try {
      if (address == null) {
        throw new UnusableException("node " + target() + " does not run it");
      }
      if (!(engine.driver(DriverNames.IBVERBS) instanceof IbverbsDriver driver)) {
        throw new UnusableException(
            "it is not running here: " + engine.idleDrivers().get(DriverNames.IBVERBS));
      }
      return query.ask(driver, address);
    } catch (UnusableException e) {
      return CompletableFuture.failedFuture(
          new IOException("only ibverbs can ask with no connection, and " + e.getMessage(), e));
    }
  }

  private String silent() {
    return "node %s did not answer within %s.\n%s"
        .formatted(target(), Units.formatDuration(timeout), IF_ALIVE.formatted(target()));
  }

  private String unanswered() {
    return silent() + "\nA port is also silent if the key in the URL is not its own.";
  }

  private static <T> T await(CompletableFuture<T> future, Duration limit)
      throws IOException, TimeoutException {
    try {
      return future.get(limit.toNanos(), TimeUnit.NANOSECONDS);
    } catch (ExecutionException e) {
      Throwable cause = Objects.requireNonNullElse(e.getCause(), e);
      throw new IOException(cause.getMessage(), cause);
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
