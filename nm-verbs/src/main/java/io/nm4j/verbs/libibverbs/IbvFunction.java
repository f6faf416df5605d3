package io.nm4j.verbs.libibverbs;

import io.nm4j.ffi.Errno;

/** The exported functions of libibverbs. Safe for any thread. */
enum IbvFunction implements LibraryFunction {
  IBV_GET_DEVICE_LIST,
  IBV_FREE_DEVICE_LIST,
  IBV_GET_DEVICE_NAME,
  IBV_OPEN_DEVICE,
  IBV_CLOSE_DEVICE,
  IBV_QUERY_DEVICE,
  IBV_QUERY_PORT,
  _IBV_QUERY_GID_TABLE,
  IBV_QUERY_PKEY,
  IBV_GET_ASYNC_EVENT,
  IBV_ACK_ASYNC_EVENT,
  IBV_ALLOC_PD,
  IBV_DEALLOC_PD,
  IBV_REG_MR_IOVA2,
  IBV_DEREG_MR,
  IBV_CREATE_AH,
  IBV_DESTROY_AH,
  IBV_CREATE_COMP_CHANNEL,
  IBV_DESTROY_COMP_CHANNEL,
  IBV_GET_CQ_EVENT,
  IBV_ACK_CQ_EVENTS,
  IBV_CREATE_CQ,
  IBV_RESIZE_CQ,
  IBV_DESTROY_CQ,
  IBV_CREATE_SRQ,
  IBV_MODIFY_SRQ,
  IBV_DESTROY_SRQ,
  IBV_CREATE_QP,
  IBV_MODIFY_QP,
  IBV_QUERY_QP,
  IBV_DESTROY_QP,
  IBV_ATTACH_MCAST,
  IBV_DETACH_MCAST;

  static final Library LIBRARY =
      new Library("libibverbs.so.1", "libibverbs1 and ibverbs-providers");

  @Override
  public Library library() {
    return LIBRARY;
  }

  /** Calls a function that returns a pointer, which is null if it cannot do {@code what}. */
  long create(String what, long... arguments) {
    long pointer = call(arguments);
    if (pointer == 0) {
      throw failure(what, Errno.last());
    }
    return pointer;
  }

  /** Calls a function that returns 0 if it could do {@code what}. */
  void check(String what, long... arguments) {
    int result = (int) call(arguments);
    if (result != 0) {
      // Most return the error number, some return -1, and some providers negate it.
      throw failure(what, result == -1 ? Errno.last() : Math.abs(result));
    }
  }
}
