package io.nm4j.verbs.libibverbs;

import static io.nm4j.verbs.libibverbs.Layouts.members;
import static io.nm4j.verbs.libibverbs.Layouts.skip;
import static io.nm4j.verbs.libibverbs.Layouts.struct;
import static io.nm4j.verbs.libibverbs.Layouts.u16;
import static io.nm4j.verbs.libibverbs.Layouts.u32;
import static io.nm4j.verbs.libibverbs.Layouts.u64;
import static io.nm4j.verbs.libibverbs.Layouts.u8;
import static java.lang.foreign.MemoryLayout.sequenceLayout;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.StructLayout;

/**
 * The structs of {@code rdma/rdma_cma.h}, with its socket addresses. A {@code _HEAD} is the start
 * of a struct that the library allocates. A test checks each against the header.
 */
final class CmStructs {
  static final StructLayout SOCKADDR_IN =
      struct(
          "sockaddr_in",
          u16("sin_family sin_port"),
          members(sequenceLayout(4, JAVA_BYTE), "sin_addr"),
          skip(8));

  static final StructLayout SOCKADDR_IN6 =
      struct(
          "sockaddr_in6",
          u16("sin6_family sin6_port"),
          u32("sin6_flowinfo"),
          members(sequenceLayout(16, JAVA_BYTE), "sin6_addr"),
          u32("sin6_scope_id"));

  static final StructLayout EVENT_CHANNEL = struct("rdma_event_channel", u32("fd"));

  static final StructLayout ADDR =
      struct(
          "rdma_addr", members(sequenceLayout(16, JAVA_LONG), "src_storage dst_storage"), skip(40));

  static final StructLayout ROUTE =
      struct("rdma_route", members(ADDR, "addr"), u64("path_rec"), u32("num_paths"));

  static final StructLayout ID_HEAD =
      struct(
          "rdma_cm_id",
          u64("verbs channel context qp"),
          members(ROUTE, "route"),
          u32("ps"),
          u8("port_num"));

  static final StructLayout CONN_PARAM =
      struct(
          "rdma_conn_param",
          u64("private_data"),
          u8("private_data_len responder_resources initiator_depth flow_control"),
          u8("retry_count rnr_retry_count srq"),
          u32("qp_num"));

  /** The union ends with room for the datagram parameters, which are longer. */
  static final StructLayout EVENT =
      struct(
          "rdma_cm_event",
          u64("id listen_id"),
          u32("event status"),
          members(struct("param", members(CONN_PARAM, "conn"), skip(32)), "param"));

  private CmStructs() {}
}
