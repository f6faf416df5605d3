package io.nm4j.disni;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Queue;
import java.util.SequencedSet;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;

/**
 * The sends that are posted, and those that wait for a slot. Safe for any thread: one lock guards
 * the state and orders the posts, and subscribers are signalled without it.
 */
final class OutboundMessages {
  static final int MAX_WAITING = 65_536;

  interface SendPoster {
    void post(int slot, byte[] message) throws IOException;
  }

  @SuppressWarnings("ArrayRecordComponent") // Each has its own sink, so no two are equal.
  private record Send(byte[] message, MonoSink<Void> sink) {}

  private final Object lock = new Object();
  private final SequencedSet<Send> waiting = new LinkedHashSet<>();
  private final Queue<Integer> freeSlots = new ArrayDeque<>();
  private final @Nullable Send[] posted;
  private final int maxMessageBytes;
  private final SendPoster poster;
  private boolean open;
  private @Nullable IOException endCause;

  OutboundMessages(int depth, int maxMessageBytes, SendPoster poster) {
    this.maxMessageBytes = maxMessageBytes;
    this.poster = poster;
    posted = new Send[depth];
    for (int slot = 0; slot < depth; slot++) {
      freeSlots.add(slot);
    }
  }

  Mono<Void> send(byte[] message) {
    if (message.length > maxMessageBytes) {
      return Mono.error(
          new IllegalArgumentException(
              "cannot send %d bytes: the endpoint's maxMessageBytes is %d"
                  .formatted(message.length, maxMessageBytes)));
    }
    return Mono.create(sink -> start(new Send(message, sink)));
  }

  /** The connection is up. */
  void open() {
    synchronized (lock) {
      open = true;
    }
    postWaiting();
  }

  /** A send that failed has the reason given to {@link #end}. */
  void completed(int slot, boolean success) {
    Send send;
    IOException cause;
    synchronized (lock) {
      send = posted[slot];
      posted[slot] = null;
      freeSlots.add(slot);
      cause = endCause;
    }
    postWaiting();
    if (send != null && success) {
      send.sink.success();
    } else if (send != null) {
      send.sink.error(cause != null ? cause : new IOException("the connection is closed"));
    }
  }

  /** Fails the waiting sends and all later ones. Posted ones end when they complete. */
  void end(IOException cause) {
    finish(cause, false);
  }

  /** Fails the posted sends too, as no more completions will come. */
  void abort(IOException cause) {
    finish(cause, true);
  }

  private void start(Send send) {
    Exception error;
    synchronized (lock) {
      error = endCause;
      if (error == null && waiting.size() == MAX_WAITING) {
        error =
            new IllegalStateException(
                "cannot send: %d sends are waiting already; subscribe to fewer at once"
                    .formatted(MAX_WAITING));
      }
      if (error == null) {
        waiting.add(send);
      }
    }
    if (error != null) {
      send.sink.error(error);
      return;
    }
    send.sink.onCancel(
        () -> {
          synchronized (lock) {
            waiting.remove(send);
          }
        });
    postWaiting();
  }

  private void postWaiting() {
    Send send;
    IOException error;
    synchronized (lock) {
      while (true) {
        if (!open || waiting.isEmpty() || freeSlots.isEmpty()) {
          return;
        }
        send = waiting.removeFirst();
        try {
          poster.post(freeSlots.element(), send.message);
          posted[freeSlots.remove()] = send;
        } catch (IOException e) {
          // Sending what follows would leave a gap in the order.
          error = e;
          open = false;
          break;
        }
      }
    }
    send.sink.error(error);
    end(error);
  }

  private void finish(IOException cause, boolean postedToo) {
    List<Send> failed = new ArrayList<>();
    IOException first;
    synchronized (lock) {
      first = endCause == null ? cause : endCause;
      endCause = first;
      for (int slot = 0; postedToo && slot < posted.length; slot++) {
        Send send = posted[slot];
        if (send != null) {
          failed.add(send);
          posted[slot] = null;
        }
      }
      failed.addAll(waiting);
      waiting.clear();
    }
    failed.forEach(send -> send.sink.error(first));
  }
}
