package io.nm4j.udconnect.connect;

import io.nm4j.core.time.Timers;
import io.nm4j.udconnect.datagram.ContextAddress;
import io.nm4j.udconnect.mad.Transaction;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** One end of one handshake, kept for as long as its queue pair is used. Owned by the engine. */
final class Connection<E extends RcEndpoint> {
  /** Where the handshake stands. */
  sealed interface State<E extends RcEndpoint> {}

  /** We sent a request, and await the reply. */
  record Requesting<E extends RcEndpoint>(Transaction request, ConnectListener<E> listener)
      implements State<E> {}

  /** We replied to a request that may be stale, and await READY or a first packet. */
  record Accepting<E extends RcEndpoint>(Timers.Timer expiry) implements State<E> {}

  /** We got the reply and can send, but the peer may not know yet. */
  record Confirming<E extends RcEndpoint>(Transaction ready) implements State<E> {}

  /** Nothing is awaited. */
  record Idle<E extends RcEndpoint>() implements State<E> {}

  final long id;
  final ContextAddress remote;
  final E end;

  /** The id of the other end, or 0 until it is known. */
  long remoteId;

  /** The id of the dial, ours or the peer's, that this connection replaces; or 0. */
  long crossedId;

  private State<E> state = new Idle<>();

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
      case Idle<E> _ -> {}
    }
    state = next;
  }

  @Nullable ConnectListener<E> listener() {
    return state instanceof Requesting<E> requesting ? requesting.listener() : null;
  }

  /** Every step of the handshake carries the same data, so any step can be repeated. */
  ByteBuffer message() {
    return new ConnectMessage(id, remoteId, crossedId, end.info(), null).encode();
  }
}
