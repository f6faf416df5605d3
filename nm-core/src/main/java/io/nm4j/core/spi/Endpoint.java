package io.nm4j.core.spi;

import io.nm4j.core.counter.Counters;
import io.nm4j.core.wire.Feature;
import io.nm4j.core.wire.MalformedException;
import io.nm4j.core.wire.NodeId;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.security.Principal;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The engine's side of one gate. Safe for any thread, except where a method says otherwise. */
public interface Endpoint {
  NodeId peer();

  EngineExecutor executor();

  /** The object that stands for this gate in the API. */
  Object attachment();

  /** Selects, from this gate, the tags that equal {@code tag} in the bits of {@code mask}. */
  Selector select(int space, long tag, long mask);

  /** Gives one tag a life of its own, apart from the gate's. In the loop, once for each tag. */
  MessageQueue openQueue(int space, long tag);

  /** Whether an eager message has arrived on a tag, and waits for a receive. In the loop. */
  boolean hasQueued(int space, long tag);

  /**
   * Takes a {@code byte[]}, a {@link MemorySegment} that any thread may read, or an array of those.
   */
  SendRequest newSend(int space, long tag, boolean urgent, Object message, Completion completion);

  /** A send that finishes only when the peer has emitted the message, unless that is empty. */
  SendRequest newSynchronousSend(int space, long tag, byte[] message, Completion completion);

  /**
   * Sends an eager message now if nothing makes it wait, and returns whether it did. In the loop.
   */
  boolean trySend(int space, long tag, Object message);

  /**
   * Sends the first bytes of some segments now, as far as credit and the link allow, and returns
   * how many. They are cut into eager messages, between segments where possible. In the loop.
   */
  long trySendBytes(int space, long tag, MemorySegment[] parts);

  /** Unless it {@code holdsTag}, other sends on the tag may go between its messages. */
  <T> PublisherSendRequest<T> newPublisherSend(
      int space, long tag, boolean holdsTag, ElementSource<T> source);

  /** A send of nothing, which finishes when the sends before it on its tag have. */
  SendRequest newFence(int space, long tag, Completion completion);

  /** Finishes when the peer's node holds every send that has completed. */
  Request newFlush(Completion completion);

  Request newRma(RmaOperation operation, RmaOperation.Handler handler);

  /** Fails the sends that are pending on one tag. In the loop, not in a callback. */
  void failSends(int space, long tag, Failure why);

  /**
   * Says that the peer is known to have been up. A dial then has no deadline while the peer's host
   * holds the connection for it, since a pause is not a death.
   */
  void waitForPausedPeer();

  /** Starts to connect, if nothing has yet. */
  void connect();

  /** Adds to what the engine runs when the gate has connected. Only while it is being attached. */
  void onOpen(Runnable task);

  /**
   * Delays a close of the gate by this side, for a message that the peer must see first. If that
   * outlasts {@code peer.timeout}, the gate is lost. In the loop.
   *
   * @return ends the delay; run it once, in the loop
   */
  Runnable holdClose();

  /** Drops the link with no CLOSE, so that each side finds the other lost. In the loop. */
  void lose(String reason);

  /** Ends the gate, because the peer broke the protocol. In the loop. */
  void protocolError(MalformedException error);

  /** Completes on the progress thread when the gate takes no more sends. */
  CompletableFuture<Failure> ended();

  /**
   * Starts to close, and drops unread messages.
   *
   * @return completes when the link is closed, with a failure if completed sends may be lost
   */
  CompletableFuture<@Nullable Failure> close();

  /** Whether the gate has connected, and both ends announced a feature. In the loop. */
  boolean supports(Feature feature);

  String driver();

  /** The other end of the gate's first link, if that is a socket. */
  @Nullable InetSocketAddress remoteAddress();

  /** Whom the certificate on the gate's first link names, if there was one. */
  @Nullable Principal principal();

  /** Why each other driver is not the one in use, once connected. */
  Map<String, String> unusedDrivers();

  /** Empty unless the gate is open. */
  List<RailStatus> rails();

  Counters counters();

  /** Reports each tag that waits, and each receive. In the loop. */
  void reportWaits(Consumer<PendingWait> report);
}
