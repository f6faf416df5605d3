package io.nm4j.verbs.libibverbs;

import io.nm4j.verbs.Attribute;

/**
 * The constants of {@code infiniband/verbs.h} that the interface does not mirror in its own flags
 * and enums. A test checks all of them against the header.
 */
@SuppressWarnings("EnumOrdinal") // The interface's enums are declared in the header's order.
final class Constants {
  static final int IBV_QP_STATE = 1;
  static final int IBV_QP_AV = 1 << 7;
  static final int IBV_QPT_RC = 2;
  static final int IBV_QPT_UC = 3;
  static final int IBV_QPT_UD = 4;
  static final int IBV_SRQ_LIMIT = 2;
  static final int IBV_LINK_LAYER_ETHERNET = 2;
  static final int IBV_QPF_GRH_REQUIRED = 1;
  static final int IBV_MTU_256 = 1;
  static final int IBV_MTU_4096 = 5;
  static final int IBV_WC_GRH = 1;
  static final int IBV_WC_WITH_IMM = 2;
  static final int IBV_WC_SEND = 0;
  static final int IBV_WC_RDMA_WRITE = 1;
  static final int IBV_WC_RDMA_READ = 2;
  static final int IBV_WC_COMP_SWAP = 3;
  static final int IBV_WC_FETCH_ADD = 4;
  static final int IBV_WC_RECV = 128;
  static final int IBV_WC_RECV_RDMA_WITH_IMM = 129;

  /** Where an attribute goes: its bit in the mask, and its member of {@code ibv_qp_attr}. */
  record AttributeField(int mask, String member) {}

  private Constants() {}

  static AttributeField field(Attribute attribute) {
    return switch (attribute) {
      case ACCESS_FLAGS -> new AttributeField(1 << 3, "qp_access_flags");
      case PKEY_INDEX -> new AttributeField(1 << 4, "pkey_index");
      case PORT -> new AttributeField(1 << 5, "port_num");
      case QKEY -> new AttributeField(1 << 6, "qkey");
      case PATH_MTU -> new AttributeField(1 << 8, "path_mtu");
      case TIMEOUT -> new AttributeField(1 << 9, "timeout");
      case RETRY_CNT -> new AttributeField(1 << 10, "retry_cnt");
      case RNR_RETRY -> new AttributeField(1 << 11, "rnr_retry");
      case RQ_PSN -> new AttributeField(1 << 12, "rq_psn");
      case MAX_QP_RD_ATOMIC -> new AttributeField(1 << 13, "max_rd_atomic");
      case MIN_RNR_TIMER -> new AttributeField(1 << 15, "min_rnr_timer");
      case SQ_PSN -> new AttributeField(1 << 16, "sq_psn");
      case MAX_DEST_RD_ATOMIC -> new AttributeField(1 << 17, "max_dest_rd_atomic");
      case DEST_QPN -> new AttributeField(1 << 20, "dest_qp_num");
    };
  }

  static int code(Enum<?> value) {
    return value.ordinal();
  }

  /** The value with this code, or the last one for a code that is newer than the binding. */
  static <E> E decode(E[] values, int code) {
    return values[code >= 0 && code < values.length ? code : values.length - 1];
  }

  /** The nominal rate for {@code active_width} and {@code active_speed}, or 0 for a new code. */
  static long bitsPerSecond(int width, int speed) {
    int lanes =
        switch (width) {
          case 1 -> 1;
          case 2 -> 4;
          case 4 -> 8;
          case 8 -> 12;
          case 16 -> 2;
          default -> 0;
        };
    int megabits =
        switch (speed) {
          case 1 -> 2_500;
          case 2 -> 5_000;
          case 4, 8 -> 10_000;
          case 16 -> 14_000;
          case 32 -> 25_000;
          case 64 -> 50_000;
          case 128 -> 100_000;
          default -> 0;
        };
    return 1_000_000L * megabits * lanes;
  }

  static int mtuBytes(int code) {
    return 256 << (Math.clamp(code, IBV_MTU_256, IBV_MTU_4096) - IBV_MTU_256);
  }

  /** The code of an MTU, or 0, which every device refuses, if there is none. */
  static int mtuCode(int bytes) {
    int code = Integer.numberOfTrailingZeros(bytes / 256) + IBV_MTU_256;
    return code <= IBV_MTU_4096 && mtuBytes(code) == bytes ? code : 0;
  }
}
