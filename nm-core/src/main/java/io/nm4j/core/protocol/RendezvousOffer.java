package io.nm4j.core.protocol;

import io.nm4j.core.collection.IntrusiveList;
import io.nm4j.core.log.Span;

/** The sender's state of one rendezvous. Owned by the engine. */
final class RendezvousOffer {
  static final long NOT_FETCHED = -1;

  final IntrusiveList.Entry<RendezvousOffer> inStream = new IntrusiveList.Entry<>(this);
  final SendStream stream;
  final PostedSend send;
  final Payload payload;
  final int id;
  final boolean spare;

  /** Whether the receiver was told where it can fetch the message. */
  final boolean fetchable;

  Span span = Span.NONE;

  /** Where the next chunk starts. */
  long position;

  /** Whether chunks may be sent. */
  boolean pulled;

  /** How many checks for stalls have found it waiting. */
  int stallChecks;

  /** The attempt in which the receiver fetched the message itself, and wants confirmed. */
  long fetched = NOT_FETCHED;

  RendezvousOffer(
      SendStream stream,
      PostedSend send,
      Payload payload,
      int id,
      boolean spare,
      boolean fetchable) {
    this.stream = stream;
    this.send = send;
    this.payload = payload;
    this.id = id;
    this.spare = spare;
    this.fetchable = fetchable;
  }

  boolean hasChunks() {
    return pulled && position < payload.length();
  }

  /** Whether the next offer of its tag may follow: this one needs no more of the link for now. */
  boolean allowsNext() {
    return !spare && (pulled ? position == payload.length() : fetchable);
  }
}
