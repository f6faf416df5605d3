package io.nm4j.softhca;

import io.nm4j.verbs.Completions.Kind;
import io.nm4j.verbs.Opcode;
import io.nm4j.verbs.SendList;
import org.jspecify.annotations.Nullable;

/** A request of the send queue. */
final class SendRequest extends Request {
  final Opcode opcode;
  int flags;
  int immediate;
  long remoteAddress;
  int remoteKey;
  long operand;
  long swap;
  @Nullable SoftAddressHandle destination;
  int destinationQueuePair;
  int queueKey;
  byte @Nullable [] inlineBytes;

  /** Its packets' sequence numbers, from {@code first} up to {@code end}, counted without wrap. */
  long first;

  long end;
  @Nullable SendRequest next;

  SendRequest(Opcode opcode, long id, int flags) {
    super(id);
    this.opcode = opcode;
    this.flags = flags;
  }

  boolean has(int flag) {
    return (flags & flag) != 0;
  }

  Kind kind() {
    return switch (opcode) {
      case SEND, SEND_WITH_IMMEDIATE -> Kind.SEND;
      case WRITE, WRITE_WITH_IMMEDIATE -> Kind.WRITE;
      case READ -> Kind.READ;
      case COMPARE_AND_SWAP -> Kind.COMPARE_AND_SWAP;
      case FETCH_AND_ADD -> Kind.FETCH_AND_ADD;
    };
  }

  /** These return data, so only their own response can complete them, not a later ACK. */
  boolean isReadOrAtomic() {
    return kind() != Kind.SEND && kind() != Kind.WRITE;
  }

  boolean isAtomic() {
    return isReadOrAtomic() && opcode != Opcode.READ;
  }

  boolean hasImmediate() {
    return opcode == Opcode.SEND_WITH_IMMEDIATE || opcode == Opcode.WRITE_WITH_IMMEDIATE;
  }

  boolean isSignalled() {
    return has(SendList.SIGNALLED);
  }
}
