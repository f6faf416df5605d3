package io.nm4j.core.rail;

import io.nm4j.core.setting.EngineSettings;

/**
 * What a handshake has established about a link.
 *
 * @param id the same at both ends, and 0 for a gate's first link
 * @param driverRank the place of its driver in this node's list, from 0 for the best
 * @param peerDomain the peer's number for the RDMA domain of its end
 * @param peerLimit the most rails that the peer allows
 */
public record RailTerms(long id, String driver, int driverRank, int peerDomain, int peerLimit) {
  /** The most rails of a gate, and the most RDMA domains at each of its ends. */
  public static final int MAX_RAILS = EngineSettings.MAX_RAILS;
}
