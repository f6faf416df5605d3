package io.nm4j.verbs.libibverbs;

import io.nm4j.ffi.Errno;

/** The functions of librdmacm. Safe for any thread. */
enum CmFunction implements LibraryFunction {
  RDMA_CREATE_EVENT_CHANNEL,
  RDMA_DESTROY_EVENT_CHANNEL,
  RDMA_GET_CM_EVENT,
  RDMA_ACK_CM_EVENT,
  RDMA_CREATE_ID,
  RDMA_DESTROY_ID,
  RDMA_BIND_ADDR,
  RDMA_LISTEN,
  RDMA_RESOLVE_ADDR,
  RDMA_RESOLVE_ROUTE,
  RDMA_CREATE_QP,
  RDMA_CONNECT,
  RDMA_ACCEPT,
  RDMA_REJECT,
  RDMA_DISCONNECT;

  static final Library LIBRARY = new Library("librdmacm.so.1", "librdmacm1");

  @Override
  public Library library() {
    return LIBRARY;
  }

  /** Calls a function that returns 0 if it could do {@code what}. */
  void check(String what, long... arguments) {
    if ((int) call(arguments) != 0) {
      throw failure(what, Errno.last());
    }
  }

  /** Adds what the error means for connection management, where that is not obvious. */
  @Override
  public String describe(int errno) {
    return switch (errno) {
      case Errno.ENODEV, CmConstants.EADDRNOTAVAIL, CmConstants.ENETUNREACH ->
          Errno.describe(errno)
              + "; no RDMA device serves this address (\"rdma link\" lists the interfaces with one)";
      default -> Errno.describe(errno);
    };
  }
}
