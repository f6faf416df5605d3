package io.nm4j.verbs.libibverbs;

import static io.nm4j.verbs.libibverbs.Layouts.members;
import static io.nm4j.verbs.libibverbs.Layouts.skip;
import static io.nm4j.verbs.libibverbs.Layouts.struct;
import static io.nm4j.verbs.libibverbs.Layouts.u16;
import static io.nm4j.verbs.libibverbs.Layouts.u32;
import static io.nm4j.verbs.libibverbs.Layouts.u64;
import static io.nm4j.verbs.libibverbs.Layouts.u8;
import static io.nm4j.verbs.libibverbs.Layouts.union;

import java.lang.foreign.StructLayout;

/**
 * The structs of {@code infiniband/verbs.h}. A {@code _HEAD} is the start of a struct that the
 * library allocates. A test checks each against the header.
 */
final class Structs {
  static final StructLayout CONTEXT_OPS =
      struct(
          "ibv_context_ops",
          skip(11 * 8),
          u64("poll_cq req_notify_cq"),
          skip(7 * 8),
          u64("post_srq_recv"),
          skip(4 * 8),
          u64("post_send post_recv"),
          skip(5 * 8));

  static final StructLayout CONTEXT_HEAD =
      struct("ibv_context", u64("device"), members(CONTEXT_OPS, "ops"), u32("cmd_fd async_fd"));

  static final StructLayout DEVICE_HEAD =
      struct("ibv_device", skip(2 * 8), u32("node_type transport_type"));

  static final StructLayout DEVICE_ATTR =
      struct(
          "ibv_device_attr",
          skip(64),
          u64("node_guid sys_image_guid max_mr_size page_size_cap"),
          u32("vendor_id vendor_part_id hw_ver max_qp max_qp_wr device_cap_flags max_sge"),
          u32("max_sge_rd max_cq max_cqe max_mr max_pd max_qp_rd_atom max_ee_rd_atom"),
          u32("max_res_rd_atom max_qp_init_rd_atom max_ee_init_rd_atom atomic_cap max_ee max_rdd"),
          u32("max_mw max_raw_ipv6_qp max_raw_ethy_qp max_mcast_grp max_mcast_qp_attach"),
          u32("max_total_mcast_qp_attach max_ah max_fmr max_map_per_fmr"),
          u32("max_srq max_srq_wr max_srq_sge"),
          u16("max_pkeys"),
          u8("local_ca_ack_delay phys_port_cnt"));

  /** This struct grows from release to release. The exported query fills only these members. */
  static final StructLayout PORT_ATTR_HEAD =
      struct(
          "ibv_port_attr",
          u32("state max_mtu active_mtu gid_tbl_len port_cap_flags max_msg_sz"),
          u32("bad_pkey_cntr qkey_viol_cntr"),
          u16("pkey_tbl_len lid sm_lid"),
          u8("lmc max_vl_num sm_sl subnet_timeout init_type_reply active_width active_speed"),
          u8("phys_state link_layer flags"),
          u16("port_cap_flags2"));

  private static final StructLayout GID =
      struct("gid", members(struct("global", u64("subnet_prefix interface_id")), "global"));

  static final StructLayout GID_ENTRY =
      struct("ibv_gid_entry", members(GID, "gid"), u32("gid_index port_num gid_type ndev_ifindex"));

  static final StructLayout GLOBAL_ROUTE =
      struct(
          "ibv_global_route",
          members(GID, "dgid"),
          u32("flow_label"),
          u8("sgid_index hop_limit traffic_class"));

  static final StructLayout AH_ATTR =
      struct(
          "ibv_ah_attr",
          members(GLOBAL_ROUTE, "grh"),
          u16("dlid"),
          u8("sl src_path_bits static_rate is_global port_num"));

  static final StructLayout ASYNC_EVENT =
      struct(
          "ibv_async_event", union("element", u64("qp")[0], u32("port_num")[0]), u32("event_type"));

  static final StructLayout MR =
      struct("ibv_mr", u64("context pd addr length"), u32("handle lkey rkey"));

  static final StructLayout COMP_CHANNEL =
      struct("ibv_comp_channel", u64("context"), u32("fd refcnt"));

  static final StructLayout CQ_HEAD =
      struct("ibv_cq", u64("context channel cq_context"), u32("handle cqe"));

  static final StructLayout WC =
      struct(
          "ibv_wc",
          u64("wr_id"),
          u32("status opcode vendor_err byte_len imm_data qp_num src_qp wc_flags"),
          u16("pkey_index slid"),
          u8("sl dlid_path_bits"));

  static final StructLayout SRQ_ATTR = struct("ibv_srq_attr", u32("max_wr max_sge srq_limit"));

  static final StructLayout SRQ_INIT_ATTR =
      struct("ibv_srq_init_attr", u64("srq_context"), members(SRQ_ATTR, "attr"));

  static final StructLayout QP_HEAD =
      struct("ibv_qp", u64("context qp_context pd send_cq recv_cq srq"), u32("handle qp_num"));

  static final StructLayout QP_CAP =
      struct(
          "ibv_qp_cap", u32("max_send_wr max_recv_wr max_send_sge max_recv_sge max_inline_data"));

  static final StructLayout QP_INIT_ATTR =
      struct(
          "ibv_qp_init_attr",
          u64("qp_context send_cq recv_cq srq"),
          members(QP_CAP, "cap"),
          u32("qp_type sq_sig_all"));

  static final StructLayout QP_ATTR =
      struct(
          "ibv_qp_attr",
          u32("qp_state cur_qp_state path_mtu path_mig_state qkey rq_psn sq_psn dest_qp_num"),
          u32("qp_access_flags"),
          members(QP_CAP, "cap"),
          members(AH_ATTR, "ah_attr alt_ah_attr"),
          u16("pkey_index alt_pkey_index"),
          u8("en_sqd_async_notify sq_draining max_rd_atomic max_dest_rd_atomic min_rnr_timer"),
          u8("port_num timeout retry_cnt rnr_retry alt_port_num alt_timeout"),
          u32("rate_limit"));

  static final StructLayout SGE = struct("ibv_sge", u64("addr"), u32("length lkey"));

  static final StructLayout RECV_WR =
      struct("ibv_recv_wr", u64("wr_id next sg_list"), u32("num_sge"));

  static final StructLayout SEND_WR =
      struct(
          "ibv_send_wr",
          u64("wr_id next sg_list"),
          u32("num_sge opcode send_flags imm_data"),
          union(
              "wr",
              struct("rdma", u64("remote_addr"), u32("rkey")),
              struct("atomic", u64("remote_addr compare_add swap"), u32("rkey")),
              struct("ud", u64("ah"), u32("remote_qpn remote_qkey"))),
          skip(56));

  private Structs() {}
}
