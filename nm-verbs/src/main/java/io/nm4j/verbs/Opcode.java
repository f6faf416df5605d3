package io.nm4j.verbs;

/** What a send request does. In the order of {@code ibv_wr_opcode}. */
public enum Opcode {
  WRITE,
  WRITE_WITH_IMMEDIATE,
  SEND,
  SEND_WITH_IMMEDIATE,
  READ,
  COMPARE_AND_SWAP,
  FETCH_AND_ADD
}
