package io.nm4j.softhca.wire;

import io.nm4j.verbs.QueuePair;

/** The low five bits of an opcode, in the order of their codes. */
public enum Operation {
  SEND_FIRST,
  SEND_MIDDLE,
  SEND_LAST,
  SEND_LAST_IMMEDIATE,
  SEND_ONLY,
  SEND_ONLY_IMMEDIATE,
  WRITE_FIRST,
  WRITE_MIDDLE,
  WRITE_LAST,
  WRITE_LAST_IMMEDIATE,
  WRITE_ONLY,
  WRITE_ONLY_IMMEDIATE,
  READ_REQUEST,
  READ_RESPONSE_FIRST,
  READ_RESPONSE_MIDDLE,
  READ_RESPONSE_LAST,
  READ_RESPONSE_ONLY,
  ACKNOWLEDGE,
  ATOMIC_ACKNOWLEDGE,
  COMPARE_AND_SWAP,
  FETCH_AND_ADD;

  static final Operation[] BY_CODE = values();

  /** The operation for one position in a send or a write. Only the last can carry an immediate. */
  public static Operation data(boolean write, boolean first, boolean last, boolean immediate) {
    int offset = last ? (first ? 4 : 2) + (immediate ? 1 : 0) : first ? 0 : 1;
    return BY_CODE[(write ? WRITE_FIRST : SEND_FIRST).code() + offset];
  }

  public static Operation readResponse(boolean first, boolean last) {
    if (first) {
      return last ? READ_RESPONSE_ONLY : READ_RESPONSE_FIRST;
    }
    return last ? READ_RESPONSE_LAST : READ_RESPONSE_MIDDLE;
  }

  @SuppressWarnings("EnumOrdinal")
  int code() {
    return ordinal();
  }

  public boolean isSend() {
    return within(SEND_FIRST, SEND_ONLY_IMMEDIATE);
  }

  public boolean isWrite() {
    return within(WRITE_FIRST, WRITE_ONLY_IMMEDIATE);
  }

  private boolean isReadResponse() {
    return within(READ_RESPONSE_FIRST, READ_RESPONSE_ONLY);
  }

  public boolean isAtomic() {
    return within(COMPARE_AND_SWAP, FETCH_AND_ADD);
  }

  /** Whether it travels from the responder to the requester. */
  public boolean isResponse() {
    return within(READ_RESPONSE_FIRST, ATOMIC_ACKNOWLEDGE);
  }

  /** Whether a request packet starts its message. */
  public boolean isFirst() {
    return !within(SEND_MIDDLE, SEND_LAST_IMMEDIATE) && !within(WRITE_MIDDLE, WRITE_LAST_IMMEDIATE);
  }

  /** Whether a request packet ends its message. */
  public boolean isLast() {
    return !within(SEND_FIRST, SEND_MIDDLE) && !within(WRITE_FIRST, WRITE_MIDDLE);
  }

  public boolean hasImmediate() {
    return switch (this) {
      case SEND_LAST_IMMEDIATE, SEND_ONLY_IMMEDIATE, WRITE_LAST_IMMEDIATE, WRITE_ONLY_IMMEDIATE ->
          true;
      default -> false;
    };
  }

  boolean hasReth() {
    return this == READ_REQUEST || (isWrite() && isFirst());
  }

  boolean hasAeth() {
    return isResponse() && this != READ_RESPONSE_MIDDLE;
  }

  boolean hasPayload() {
    return isSend() || isWrite() || isReadResponse();
  }

  boolean existsOn(QueuePair.Type service) {
    return switch (service) {
      case RC -> true;
      case UC -> isSend() || isWrite();
      case UD -> within(SEND_ONLY, SEND_ONLY_IMMEDIATE);
    };
  }

  private boolean within(Operation from, Operation to) {
    return code() >= from.code() && code() <= to.code();
  }
}
