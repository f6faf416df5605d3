package io.nm4j.softhca;

/** What a port counts. The names appear in lower case. */
enum PortCounter {
  PACKETS_SENT,
  PACKETS_RECEIVED,
  PAYLOAD_BYTES_SENT,
  PAYLOAD_BYTES_RECEIVED,
  /** The port was down, the source GID is not routable, or the packet exceeds the MTU. */
  SEND_DISCARDS,
  /** The port was down, the packet exceeds the MTU, or no queue pair was ready for it. */
  RECEIVE_DISCARDS,
  MALFORMED_PACKETS,
  PKEY_VIOLATIONS,
  QKEY_VIOLATIONS,
  /** A message found no receive posted. */
  OUT_OF_BUFFER,
  DUPLICATE_REQUESTS,
  OUT_OF_SEQUENCE,
  RETRANSMITTED_PACKETS,
  ACK_TIMEOUTS,
  RNR_NAKS_RECEIVED,
  /** A post was refused because the queue was full. */
  QUEUE_FULL,
  CQ_OVERRUNS
}
