package io.nm4j.core.protocol;

import io.nm4j.core.log.Span;

/** The sender's state of one rendezvous. Owned by the engine. */
final class RendezvousOffer {
  static final long NOT_FETCHED = -1;

  final SendStream stream;
  final int id;
  final long length;
  final boolean spare;

  /** Where the next chunk starts. */
  long position;

  /** Whether the receiver wants chunks. */
  boolean pulled;

  boolean withdrawn;

  Span span = Span.NONE;

  /** How many checks for stalls have found it waiting. */
  int stallChecks;

  /** The attempt in which the receiver fetched the message itself, and wants confirmed. */
  long fetched = NOT_FETCHED;

  RendezvousOffer(SendStream stream, int id, long length, boolean spare) {
    this.stream = stream;
    this.id = id;
    this.length = length;
    this.spare = spare;
  }
}
