package io.nm4j.udconnect.connect;

import io.nm4j.core.time.Timers;
import io.nm4j.udconnect.datagram.ContextAddress;
import io.nm4j.udconnect.mad.Transaction;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** One end of one handshake, kept for as long as its queue pair is used. Owned by the engine. */
final class Connection<E extends RcEnd> {
  /** Where the handshake stands. */
  sealed interface State<E extends RcEnd> {}

  /** We sent a request, and await the reply. */
  record Requesting<E extends RcEnd>(Transaction request, Dialler<E> dialler) implements State<E> {}

  /** We replied to a request that may be long dead, and await the ready or a first packet. */
  record Accepting<E extends RcEnd>(Timers.Timer expiry) implements State<E> {}

  /** We got the reply and can send, but the peer may not know yet. */
  record Confirming<E extends RcEnd>(Transaction ready) implements State<E> {}

  /** Nothing is awaited. */
  record Settled<E extends RcEnd>() implements State<E> {}

  final long id;
  final ContextAddress remote;
  final E end;

  /** The id of the other end, or 0 until it is known. */
  long remoteId;

  /** The id of the dial, ours or the peer's, that this connection makes needless; or 0. */
  long crossedId;

  private State<E> state = new Settled<>();

  Connection(long id, ContextAddress remote, E end) {
    this.id = id;
    this.remote = remote;
    this.end = end;
  }

  State<E> state() {
    return state;
  }

  /** Stops whatever the old state was waiting for. */
  void enter(State<E> next) {
    switch (state) {
      case Requesting<E> requesting -> requesting.request().cancel();
      case Accepting<E> accepting -> accepting.expiry().cancel();
      case Confirming<E> confirming -> confirming.ready().cancel();
      case Settled<E> _ -> {}
    }
    state = next;
  }

  @Nullable Dialler<E> dialler() {
    return state instanceof Requesting<E> requesting ? requesting.dialler() : null;
  }

  /** Every step says the same about this end, which is why any step can be repeated. */
  ByteBuffer message() {
    return new ConnectMessage(id, remoteId, crossedId, end.terms(), null).encode();
  }
}
