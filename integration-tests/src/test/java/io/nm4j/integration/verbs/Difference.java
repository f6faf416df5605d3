package io.nm4j.integration.verbs;

/**
 * Every place where the conformance suite expects Soft-RoCE to differ from the software HCA, which
 * takes the side of hardware, or of strictness. Some depend on the kernel's version.
 */
enum Difference {
  /** It frees a send slot when the request is done, and not when a completion is polled. */
  FREES_SEND_SLOTS_EARLY,
  /** Its queues hold more requests than it says it granted. */
  HOLDS_MORE_THAN_IT_GRANTS,
  /** It refuses a misaligned atomic operation at the post, where hardware lets the peer do so. */
  REFUSES_MISALIGNED_ATOMIC_AT_ONCE,
  /** It may report a bad local key or a short receive buffer as a mere operation error. */
  VAGUE_LOCAL_ERRORS,
  /** It never raises LAST_WQE_REACHED (Linux 6.1). */
  NO_LAST_WQE_EVENT,
  /** It reports success for a datagram above the MTU, and sends nothing. */
  OVERSIZED_DATAGRAM_SUCCEEDS,
  /** It has no COMMUNICATION_ESTABLISHED event. */
  NO_ESTABLISHED_EVENT,
  /** It raises no event at the responder for a refused remote access. */
  NO_ACCESS_ERROR_EVENT,
  /** It keeps the unpolled completions of a closed queue pair. */
  KEEPS_COMPLETIONS_OF_CLOSED_QUEUE_PAIR,
  /** It hears a multicast group only if an ordinary socket has joined that IP group too. */
  MULTICAST_NEEDS_A_SOCKET
}
