package io.nm4j.softhca.wire;

import io.nm4j.verbs.QueuePair;

/**
 * A transport packet. Its operation says which fields are valid. The sender fills it in, and nobody
 * changes it once it is transmitted, so a fabric may keep or repeat it.
 */
public final class Packet {
  private static final byte[] EMPTY = {};

  public final Route route;
  public final QueuePair.Type service;
  public final Operation operation;

  // BTH
  public int partitionKey;
  public int queuePair;
  public int psn;
  public boolean solicited;
  public boolean ackRequested;

  // DETH
  public int queueKey;
  public int sourceQueuePair;

  // RETH and AtomicETH
  public long address;
  public int remoteKey;
  public int length;
  public long swapOrAdd;
  public long compare;

  // AETH and AtomicAckETH
  public int syndrome;
  public int messageCount;
  public long original;

  public int immediate;
  public byte[] payload = EMPTY;

  public Packet(Route route, QueuePair.Type service, Operation operation) {
    this.route = route;
    this.service = service;
    this.operation = operation;
  }

  @Override
  public String toString() {
    return "%s %s to QP %d, PSN %d, %d bytes"
        .formatted(service, operation, queuePair, psn, payload.length);
  }
}
