package io.nm4j.service;

import io.nm4j.core.log.Log;
import io.nm4j.core.spi.Endpoint;
import io.nm4j.core.spi.EngineExecutor;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.MessageQueue;
import io.nm4j.core.spi.Selector;
import io.nm4j.core.wire.Feature;
import io.nm4j.core.wire.MalformedException;
import io.nm4j.service.ControlMessage.Kind;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One end of a connection. Its public methods are for any thread; its state belongs to the engine.
 *
 * <p>However a connection ends, each side sends one CLOSE or ABORT, after its last message. A side
 * that has sent one and received one knows that nothing more will arrive, and forgets the
 * connection.
 */
public final class ConnectionState {
  /** Is told, once and in the engine, how an attempt to connect went. No method may throw. */
  public interface Caller {
    void accepted(ConnectionState connection);

    void refused(String reason);

    void failed(Failure why);
  }

  /** The tag that it receives on. */
  final long tag;

  private final MessageQueue inbound;
  private final ConnectionMultiplexer multiplexer;
  private final EngineExecutor loop;
  private final String service;
  private final CompletableFuture<Failure> ended = new CompletableFuture<>();
  private final CompletableFuture<Failure> outboundEnded = new CompletableFuture<>();
  private final CompletableFuture<@Nullable Failure> released = new CompletableFuture<>();
  private final CompletableFuture<@Nullable Void> drainAsked = new CompletableFuture<>();
  private @Nullable Caller caller;

  /** Why no more sends may start. */
  private @Nullable Failure sendRefusal;

  private @Nullable Runnable cancelDeadline;

  /** Whether a user holds it. Until then, its unread messages count against the gate's budget. */
  private boolean claimed;

  private boolean forgotten;

  /** Whether a send was ever accepted, so that a loss of the peer may have lost a message. */
  private boolean hasSent;

  private boolean endSent;
  private boolean endReceived;
  private boolean sendingStopped;

  /** Takes who waits for the peer's answer, or null if the peer opened it. */
  ConnectionState(
      ConnectionMultiplexer multiplexer, long tag, String service, @Nullable Caller caller) {
    this.multiplexer = multiplexer;
    this.tag = tag;
    this.service = service;
    this.caller = caller;
    loop = multiplexer.gate.executor();
    inbound = multiplexer.gate.openQueue(ConnectionMultiplexer.DATA_SPACE, tag);
    if (caller != null) {
      loop.operationOpened();
      claimed = true;
    }
  }

  public Endpoint gate() {
    return multiplexer.gate;
  }

  public String service() {
    return service;
  }

  /** Its messages. Those that are unread when it closes can still be received. */
  public Selector inbound() {
    return inbound;
  }

  public long outboundTag() {
    return tag ^ 1;
  }

  /** Completes on the progress thread when the connection takes no more sends. */
  public CompletableFuture<Failure> ended() {
    return ended;
  }

  /**
   * Lets the sends that have started finish, refuses later ones, and then tells the peer.
   *
   * @return completes on the progress thread when those sends are over
   */
  public CompletableFuture<Failure> closeOutbound() {
    afterEarlierSends(
        () -> {
          if (sendRefusal == null) {
            sendRefusal =
                Failure.closed(
                    "closeOutbound() was called on %s; it acts at once, so chain it with Mono.defer"
                        .formatted(this));
            awaitSends();
          }
        });
    return outboundEnded;
  }

  /**
   * Starts to close, and drops unread messages.
   *
   * @return completes when the peer has answered, with a failure if completed sends may be lost
   */
  public CompletableFuture<@Nullable Failure> close() {
    return startClose(null);
  }

  /** As {@link #close}, but both ends see an error that gives the reason. */
  public CompletableFuture<@Nullable Failure> abort(String reason) {
    return startClose(reason);
  }

  @Override
  public String toString() {
    return "the connection to service \"" + service + "\" on " + multiplexer.gate;
  }

  /** Completes on the progress thread if either end's service winds down. */
  public CompletableFuture<@Nullable Void> drainAsked() {
    return drainAsked;
  }

  /** Asks the caller to move. */
  void drain() {
    if (!sendingStopped && !drainAsked.isDone() && gate().supports(Feature.SERVICE_NOTICES)) {
      multiplexer.sendControl(tag, Kind.DRAIN);
    }
    drainAsked.complete(null);
  }

  /** A user now holds the connection. */
  void claim() {
    claimed = true;
    if (forgotten) {
      inbound.detach();
    }
  }

  @Nullable Failure refuseSend() {
    hasSent |= sendRefusal == null;
    return sendRefusal;
  }

  void controlReceived(ControlMessage message) {
    switch (message.kind()) {
      case ACCEPT -> {
        Caller waiting = answered();
        if (waiting != null) {
          waiting.accepted(this);
        }
      }
      case NO_SUCH_SERVICE -> refused("nobody listens under that name");
      case BACKLOG_FULL ->
          refused("its backlog is full; it must accept faster, or raise its service.backlog");
      case DENIED -> refused("it does not admit this caller");
      case DRAIN -> loop.submit(() -> drainAsked.complete(null));
      case END -> {
        requireAccepted();
        endReceived = true;
        inbound.end(Failure.closed("the peer has no more to send"));
        closeIfBothEnded();
      }
      case CLOSE -> closedByPeer(Failure.closed("the peer closed " + this));
      case ABORT ->
          closedByPeer(
              Failure.aborted("the peer aborted " + this + ": " + Log.escape(message.text())));
      case OPEN -> throw new MalformedException("a connection that is open already");
    }
  }

  void gateEnded(Failure why) {
    boolean atRisk = cancelDeadline != null && hasSent && why.kind() == Failure.Kind.LOST;
    Caller waiting = answered();
    stopSending(why, false);
    release(why, atRisk ? why : null);
    if (waiting != null) {
      waiting.failed(why);
    }
  }

  private CompletableFuture<@Nullable Failure> startClose(@Nullable String abortReason) {
    afterEarlierSends(
        () -> {
          Failure why =
              abortReason == null
                  ? Failure.closed(this + " is closed")
                  : Failure.aborted(this + " was aborted: " + Log.escape(abortReason));
          if (sendRefusal == null || sendRefusal.kind() != Failure.Kind.ABORTED) {
            sendRefusal = why;
          }
          // A gate that closed before the ABORT had left would show the peer a clean end.
          Runnable peerTold = abortReason == null ? () -> {} : gate().holdClose();
          // Behind the gate's next write: sends that have credit and room need not fail.
          loop.defer(() -> closeNow(why, abortReason, peerTold));
        });
    return released;
  }

  private void closedByPeer(Failure why) {
    requireAccepted();
    stopSending(why, true);
    release(why, null);
  }

  private void afterEarlierSends(Runnable task) {
    if (loop.isNext()) {
      task.run();
    } else {
      loop.submit(task);
    }
  }

  private @Nullable Caller answered() {
    Caller waiting = caller;
    if (waiting != null) {
      caller = null;
      loop.operationClosed();
    }
    return waiting;
  }

  private void requireAccepted() {
    if (caller != null) {
      throw new MalformedException("the end of a connection that it had not accepted");
    }
  }

  private void refused(String reason) {
    String refusal =
        "cannot connect to service \"%s\" on %s: %s".formatted(service, gate(), reason);
    Failure why = Failure.closed(refusal);
    Caller waiting = answered();
    stopSending(why, false);
    release(why, null);
    if (waiting != null) {
      waiting.refused(refusal);
    }
  }

  private void awaitSends() {
    multiplexer
        .gate
        .newFence(ConnectionMultiplexer.DATA_SPACE, outboundTag(), this::sendsFinished)
        .start();
  }

  private void sendsFinished(@Nullable Failure failure) {
    if (sendingStopped) {
      return;
    }
    if (failure == null) {
      endSent = true;
      multiplexer.sendControl(tag, Kind.END);
      outboundEnded.complete(Failure.closed("the outbound is closed"));
      loop.defer(this::closeIfBothEnded);
    } else if (failure.kind() == Failure.Kind.LIMIT) {
      loop.schedule(ControlSender.RETRY_DELAY, this::awaitSends);
    }
  }

  private void closeIfBothEnded() {
    if (endSent && endReceived) {
      stopSending(Failure.closed(this + " is closed"), true);
    }
  }

  private void closeNow(Failure why, @Nullable String abortReason, Runnable peerTold) {
    inbound.end(why);
    inbound.discard();
    claim();
    if (!released.isDone() && cancelDeadline == null) {
      cancelDeadline =
          loop.schedule(multiplexer.services.peerTimeout.toNanos() / 10 * 9, this::closeTimedOut);
    }
    if (abortReason == null || sendingStopped) {
      stopSending(why, true);
      peerTold.run();
      return;
    }
    stopSending(why, false);
    if (gate().supports(Feature.CONNECTION_ABORT)) {
      multiplexer.sendControl(tag, Kind.ABORT, abortReason);
      multiplexer.control.afterSent(peerTold);
    } else {
      Runnable drop =
          () -> {
            abortByDroppingGate();
            peerTold.run();
          };
      gate().newFlush(_ -> loop.defer(drop)).start();
    }
  }

  /**
   * A peer without ABORT takes every end of a connection for a clean one, except the loss of its
   * gate. It must not mistake a truncated stream for a whole one, so the gate is dropped.
   */
  private void abortByDroppingGate() {
    if (forgotten) {
      // The peer has closed the connection meanwhile, and waits only for the answer.
      multiplexer.sendControl(tag, Kind.CLOSE);
    } else {
      hasSent = false; // The flush has confirmed them, or the gate reports their loss.
      gate().lose("this node aborted a connection, which that older node sees only as a lost gate");
    }
  }

  /** Frees whoever waits in close. The peer may only be paused, so its answer is still awaited. */
  private void closeTimedOut() {
    String late = "the peer did not confirm the close of %s within peer.timeout".formatted(this);
    released.complete(hasSent ? Failure.lost(late + "; completed sends are unconfirmed") : null);
  }

  /** Nothing more is sent. */
  private void stopSending(Failure why, boolean tellPeer) {
    if (sendingStopped) {
      return;
    }
    sendingStopped = true;
    sendRefusal = why;
    multiplexer.gate.failSends(ConnectionMultiplexer.DATA_SPACE, outboundTag(), why);
    if (tellPeer) {
      multiplexer.sendControl(tag, Kind.CLOSE);
    }
    loop.submit(
        () -> {
          outboundEnded.complete(why);
          ended.complete(why);
        });
  }

  /** Nothing more will arrive. */
  private void release(Failure why, @Nullable Failure loss) {
    if (cancelDeadline != null) {
      cancelDeadline.run();
    }
    multiplexer.remove(tag);
    forgotten = true;
    inbound.end(why);
    if (claimed) {
      inbound.detach();
    }
    released.complete(loss);
  }
}
