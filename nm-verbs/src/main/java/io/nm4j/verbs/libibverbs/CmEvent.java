package io.nm4j.verbs.libibverbs;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * A connection manager event.
 *
 * @param id the id concerned; for a connect request, a new id that the caller accepts or closes
 * @param listener the listening id that received a connect request
 * @param status 0, a negated error number, or the reason in an InfiniBand reject message
 * @param privateData a native copy of what the peer sent along, which the transport pads with zeros
 */
public record CmEvent(
    Type type, CmId id, @Nullable CmId listener, int status, MemorySegment privateData) {
  private static final int REJECT_TIMEOUT = 4;
  private static final int REJECT_INVALID_SERVICE_ID = 8;
  private static final int REJECT_CONSUMER_DEFINED = 28;

  /** In the order of {@code rdma_cm_event_type}. */
  public enum Type {
    ADDR_RESOLVED,
    ADDR_ERROR,
    ROUTE_RESOLVED,
    ROUTE_ERROR,
    CONNECT_REQUEST,
    CONNECT_RESPONSE,
    CONNECT_ERROR,
    UNREACHABLE,
    REJECTED,
    ESTABLISHED,
    DISCONNECTED,
    DEVICE_REMOVAL,
    MULTICAST_JOIN,
    MULTICAST_ERROR,
    ADDR_CHANGE,
    /** Also stands for any later type that this list lacks: neither needs any action. */
    TIMEWAIT_EXIT
  }

  /** What went wrong, in words, or null if this event is not a failure. */
  public @Nullable String failure() {
    return switch (type) {
      case ADDR_ERROR -> "no RDMA device reaches it: " + reason();
      case ROUTE_ERROR -> "the fabric has no route: " + reason();
      case CONNECT_ERROR -> "the handshake failed: " + reason();
      case UNREACHABLE -> "the peer does not answer: " + reason();
      case REJECTED -> "connection refused: " + reason();
      case DEVICE_REMOVAL -> "the RDMA device was removed";
      default -> null;
    };
  }

  private String reason() {
    return switch (status) {
      case REJECT_TIMEOUT -> "the peer gave up";
      case REJECT_INVALID_SERVICE_ID -> "nothing listens on that port";
      case REJECT_CONSUMER_DEFINED -> "the peer's program turned it down";
      default -> status < 0 ? CmFunction.RDMA_GET_CM_EVENT.describe(-status) : "reason " + status;
    };
  }
}
