package io.nm4j.service;

import io.nm4j.core.failure.Failure;
import io.nm4j.core.gate.GateCore;
import io.nm4j.core.progress.Loop;
import io.nm4j.core.send.Send;
import io.nm4j.core.time.Timers;
import io.nm4j.core.wire.MalformedException;
import io.nm4j.service.Notice.Kind;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One end of a connection. Its public methods are for any thread; its state belongs to the engine.
 *
 * <p>However a connection ends, each side sends one CLOSE, after its last message. A side that has
 * sent one and heard one knows that nothing more will arrive, and forgets the connection.
 */
public final class Channel {
  /** Hears, once and in the engine, how an attempt to connect went. No method may throw. */
  public interface Caller {
    void accepted(Channel channel);

    void refused(String reason);

    void failed(Failure why);
  }

  /** The tag that it receives on. */
  final long tag;

  final Inbound inbound;
  private final Switchboard board;
  private final Loop loop;
  private final String service;
  private final CompletableFuture<Failure> ended = new CompletableFuture<>();
  private final CompletableFuture<Failure> outboundEnded = new CompletableFuture<>();
  private final CompletableFuture<@Nullable Failure> released = new CompletableFuture<>();
  private @Nullable Caller caller;

  /** Why no more sends may start. */
  private @Nullable Failure barred;

  private Timers.@Nullable Timer deadline;
  private boolean used;
  private boolean endSent;
  private boolean endHeard;
  private boolean shut;

  /** Takes who waits for the peer's answer, or null if the peer opened it. */
  Channel(Switchboard board, long tag, String service, @Nullable Caller caller) {
    this.board = board;
    this.tag = tag;
    this.service = service;
    this.caller = caller;
    loop = board.gate.loop();
    inbound = new Inbound(board.gate, tag);
    if (caller != null) {
      loop.operationOpened();
      inbound.claim();
    }
  }

  public GateCore gate() {
    return board.gate;
  }

  public String service() {
    return service;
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
    inTurnWithSends(
        () -> {
          if (barred == null) {
            barred =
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
    inTurnWithSends(
        () -> {
          Failure why = Failure.closed(this + " is closed");
          barred = why;
          // Behind the gate's next write: sends that have credit and room need not fail.
          loop.defer(() -> closeNow(why));
        });
    return released;
  }

  @Override
  public String toString() {
    return "the connection to service \"" + service + "\" on " + board.gate;
  }

  @Nullable Failure objection(Send send) {
    if (send instanceof Marker) {
      return null;
    }
    used |= barred == null;
    return barred;
  }

  void hear(Kind kind) {
    switch (kind) {
      case ACCEPT -> {
        Caller waiting = answered();
        if (waiting != null) {
          waiting.accepted(this);
        }
      }
      case NO_SUCH_SERVICE -> refused("nobody listens under that name");
      case BACKLOG_FULL ->
          refused("its backlog is full; it must accept faster, or raise its service.backlog");
      case END -> {
        requireAccepted();
        endHeard = true;
        inbound.end(Failure.closed("the peer has no more to send"));
        closeIfSpent();
      }
      case CLOSE -> {
        requireAccepted();
        Failure why = Failure.closed("the peer closed " + this);
        shut(why, true);
        release(why, null);
      }
      case OPEN -> throw new MalformedException("a connection that is open already");
    }
  }

  void gateEnded(Failure why) {
    boolean atRisk = deadline != null && used && why.kind() == Failure.Kind.LOST;
    Caller waiting = answered();
    shut(why, false);
    release(why, atRisk ? why : null);
    if (waiting != null) {
      waiting.failed(why);
    }
  }

  private void inTurnWithSends(Runnable task) {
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
    shut(why, false);
    release(why, null);
    if (waiting != null) {
      waiting.refused(refusal);
    }
  }

  private void awaitSends() {
    new Marker(board.gate.outbox(), outboundTag(), this::sendsOver).start();
  }

  private void sendsOver(@Nullable Failure failure) {
    if (shut) {
      return;
    }
    if (failure == null) {
      endSent = true;
      board.tell(tag, Kind.END);
      outboundEnded.complete(Failure.closed("the outbound is closed"));
      loop.defer(this::closeIfSpent);
    } else if (failure.kind() == Failure.Kind.LIMIT) {
      loop.timers().timer(this::awaitSends).setIn(Courier.RETRY);
    }
  }

  private void closeIfSpent() {
    if (endSent && endHeard) {
      shut(Failure.closed(this + " is closed"), true);
    }
  }

  private void closeNow(Failure why) {
    inbound.discard(why);
    if (!released.isDone() && deadline == null) {
      deadline = loop.timers().timer(this::unanswered);
      deadline.setIn(board.directory.peerTimeout.toNanos() / 10 * 9);
    }
    shut(why, true);
  }

  /** Frees whoever waits in close. The peer may only be paused, so its answer is still awaited. */
  private void unanswered() {
    String late = "the peer did not confirm the close of %s within peer.timeout".formatted(this);
    released.complete(used ? Failure.lost(late + "; completed sends are unconfirmed") : null);
  }

  /** Nothing more is sent. */
  private void shut(Failure why, boolean tellPeer) {
    if (shut) {
      return;
    }
    shut = true;
    barred = why;
    board.gate.outbox().fail(Switchboard.DATA_SPACE, outboundTag(), why);
    if (tellPeer) {
      board.tell(tag, Kind.CLOSE);
    }
    loop.submit(
        () -> {
          outboundEnded.complete(why);
          ended.complete(why);
        });
  }

  /** Nothing more will arrive. */
  private void release(Failure why, @Nullable Failure loss) {
    if (deadline != null) {
      deadline.cancel();
    }
    board.remove(tag);
    inbound.leaveGate(why);
    released.complete(loss);
  }
}
