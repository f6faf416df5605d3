package io.nm4j.verbs;

import org.jspecify.annotations.Nullable;

/**
 * An asynchronous event, which belongs to no work request.
 *
 * @param port the port concerned, or 0
 * @param subject the queue pair, completion queue or shared receive queue concerned, if any
 */
public record AsyncEvent(Type type, int port, @Nullable Resource subject) {

  /** In the order of {@code ibv_event_type}. */
  public enum Type {
    /** The completion queue overran. */
    CQ_ERROR,
    QP_FATAL,
    QP_REQUEST_ERROR,
    QP_ACCESS_ERROR,
    /** A packet arrived in the state RTR. */
    COMMUNICATION_ESTABLISHED,
    SQ_DRAINED,
    PATH_MIGRATED,
    PATH_MIGRATION_ERROR,
    DEVICE_FATAL,
    PORT_ACTIVE,
    PORT_ERROR,
    LID_CHANGE,
    PKEY_CHANGE,
    SM_CHANGE,
    SRQ_ERROR,
    SRQ_LIMIT_REACHED,
    /** A failed queue pair will take no more shared receives. Some devices never raise it. */
    LAST_WQE_REACHED,
    CLIENT_REREGISTER,
    GID_CHANGE,
    /** Any later type that this list lacks. */
    OTHER
  }
}
