package io.nm4j.udconnect.datagram;

import io.nm4j.verbs.AddressVector;

/** The port that an endpoint sends from. Owned by the engine. */
public interface LocalPort {
  int number();

  int partitionKeyIndex();

  /** The address of an endpoint on this port. */
  ContextAddress address(long incarnation, int queuePair);

  /** Whether the kernel looks a neighbour up for each new path, as it does on RoCE. */
  boolean looksUpNeighbours();

  AddressVector pathTo(ContextAddress remote);
}
