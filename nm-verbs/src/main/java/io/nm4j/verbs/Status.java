package io.nm4j.verbs;

/** How a request ended. In the order of {@code ibv_wc_status}. */
public enum Status {
  SUCCESS,
  LOCAL_LENGTH_ERROR,
  LOCAL_QP_OPERATION_ERROR,
  LOCAL_EEC_OPERATION_ERROR,
  LOCAL_PROTECTION_ERROR,
  /** The queue pair was in the error state. The request may or may not have been carried out. */
  FLUSHED,
  WINDOW_BIND_ERROR,
  BAD_RESPONSE,
  LOCAL_ACCESS_ERROR,
  REMOTE_INVALID_REQUEST,
  REMOTE_ACCESS_ERROR,
  REMOTE_OPERATION_ERROR,
  /** The peer did not answer. */
  RETRY_EXCEEDED,
  /** The peer had no receive posted. */
  RNR_RETRY_EXCEEDED,
  LOCAL_RDD_VIOLATION,
  REMOTE_INVALID_RD_REQUEST,
  REMOTE_ABORTED,
  INVALID_EEC_NUMBER,
  INVALID_EEC_STATE,
  FATAL_ERROR,
  RESPONSE_TIMEOUT,
  /** Also stands for any later status that this list lacks. */
  GENERAL_ERROR
}
