package io.nm4j.netty;

import static java.nio.channels.SelectionKey.OP_ACCEPT;
import static java.nio.channels.SelectionKey.OP_READ;

import io.netty.channel.socket.ServerSocketChannel;
import io.nm4j.core.log.Log;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/**
 * Accepts a server channel's sockets, and keeps them until its pipeline takes them. It accepts even
 * while the pipeline does not read, up to {@code SO_BACKLOG}, because a caller's {@code connect}
 * waits for an answer. Owned by the event loop.
 */
final class Backlog {
  private static final Log STRANGER = Log.warning();
  private static final int ACCEPTS_PER_TURN = 16;

  /** As long as a bootstrap stops reading after an exception. */
  private static final long SHORTAGE_PAUSE_MILLIS = 1000;

  /** Takes sockets from the queue, and returns whether it would take more. */
  interface Taker {
    boolean take(Queue<SocketChannel> callers);
  }

  private final LoopNode node;
  private final ServerSocketChannel server;
  private final java.nio.channels.ServerSocketChannel listener;
  private final Taker taker;
  private final SocketWatch watch;
  private final LoopNode.Task offer;
  private final Set<Caller> silent = new LinkedHashSet<>();
  private final ArrayDeque<SocketChannel> greeted = new ArrayDeque<>();

  /** How many of the newest that have greeted have had no answer. */
  private int unanswered;

  private boolean paused;

  Backlog(
      LoopNode node,
      ServerSocketChannel server,
      java.nio.channels.ServerSocketChannel listener,
      Taker taker)
      throws IOException {
    this.node = node;
    this.server = server;
    this.listener = listener;
    this.taker = taker;
    offer = node.newTask(this::offer);
    watch = new SocketWatch(node, listener, OP_ACCEPT, this::accept);
  }

  void offerLater() {
    offer.schedule();
  }

  void close() throws IOException {
    watch.close();
    List.copyOf(silent).forEach(Caller::drop);
    for (SocketChannel socket; (socket = greeted.poll()) != null; ) {
      socket.close();
    }
    node.channels.removeCancelledKeys();
  }

  private void accept() {
    try {
      SocketChannel socket;
      for (int i = 0; i < ACCEPTS_PER_TURN && (socket = listener.accept()) != null; i++) {
        new Caller(socket).read();
      }
    } catch (IOException shortage) {
      paused = true;
      watch.await(0);
      var _ =
          server.eventLoop().schedule(this::resume, SHORTAGE_PAUSE_MILLIS, TimeUnit.MILLISECONDS);
      server.pipeline().fireExceptionCaught(shortage);
    }
  }

  private void resume() {
    paused = false;
    offer();
  }

  private void offer() {
    if (!taker.take(greeted)) {
      greeted.reversed().stream().limit(unanswered).forEach(Backlog::tellQueued);
      unanswered = 0;
    }
    unanswered = Math.min(unanswered, greeted.size());
    boolean full = greeted.size() >= Math.max(1, server.config().getBacklog());
    watch.await(paused || full ? 0 : OP_ACCEPT);
  }

  private static void tellQueued(SocketChannel socket) {
    try {
      Greeting.QUEUED.write(socket);
    } catch (IOException callerGone) {
      // Its channel finds the same, and closes the socket.
    }
  }

  /** A socket that has {@code peer.timeout} to greet. */
  private final class Caller {
    private final SocketChannel socket;
    private final ByteBuffer greeting = Greeting.newBuffer();
    private final SocketWatch readable;
    private final Future<?> deadline;

    Caller(SocketChannel socket) throws IOException {
      this.socket = socket;
      readable = new SocketWatch(node, socket, OP_READ, this::read);
      deadline =
          server
              .eventLoop()
              .schedule(this::lastChance, node.peerTimeout.toNanos(), TimeUnit.NANOSECONDS);
      silent.add(this);
    }

    void read() {
      try {
        Greeting said = Greeting.read(socket, greeting);
        if (said == Greeting.CALL) {
          readable.release();
          drop();
          greeted.add(socket);
          unanswered++;
          offer.schedule();
        } else if (said != null) {
          throw new ProtocolException("it answers unasked");
        }
      } catch (ProtocolException e) {
        STRANGER.log(
            "refusing {} at {}: {}; a caller needs an Nm4jSocketChannel",
            socket.socket().getRemoteSocketAddress(),
            server.localAddress(),
            e.getMessage());
        drop();
      } catch (IOException closed) {
        // As a health check does.
        drop();
      }
    }

    /** It may be this loop that was slow. */
    void lastChance() {
      read();
      drop();
    }

    void drop() {
      silent.remove(this);
      deadline.cancel(false);
      readable.close();
    }
  }
}
