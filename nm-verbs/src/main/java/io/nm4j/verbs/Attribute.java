package io.nm4j.verbs;

/**
 * The numeric attributes of a queue pair, named as in {@code ibv_qp_attr_mask}.
 *
 * <pre>
 * to    RC                                       UC                       UD
 * INIT  PKEY_INDEX PORT ACCESS_FLAGS             as RC                    PKEY_INDEX PORT QKEY
 * RTR   path PATH_MTU DEST_QPN RQ_PSN            path PATH_MTU            nothing
 *       MAX_DEST_RD_ATOMIC MIN_RNR_TIMER         DEST_QPN RQ_PSN
 * RTS   SQ_PSN MAX_QP_RD_ATOMIC                  SQ_PSN                   SQ_PSN
 *       RETRY_CNT RNR_RETRY TIMEOUT
 * </pre>
 */
public enum Attribute {
  /** {@link Access} bits: what the peer may do. */
  ACCESS_FLAGS,
  PKEY_INDEX,
  PORT,
  /** A key with its top bit set is privileged. */
  QKEY,
  /** In bytes: the smaller of the two ports' MTUs. */
  PATH_MTU,
  /** An acknowledgement is awaited for 4.096 µs × 2^value; 0 means for ever. */
  TIMEOUT,
  /** 0 to 7. Soft-RoCE takes 7 to mean for ever. */
  RETRY_CNT,
  /** 0 to 7, where 7 means for ever. */
  RNR_RETRY,
  RQ_PSN,
  /** How many reads and atomic operations this end may have under way. */
  MAX_QP_RD_ATOMIC,
  /** How long a peer waits after an RNR NAK: 1 is 0.01 ms, 31 is 492 ms, 0 is 655 ms. */
  MIN_RNR_TIMER,
  SQ_PSN,
  /** How many reads and atomic operations the peer may have under way. */
  MAX_DEST_RD_ATOMIC,
  DEST_QPN
}
