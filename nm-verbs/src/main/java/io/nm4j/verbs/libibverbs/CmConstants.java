package io.nm4j.verbs.libibverbs;

/** The constants that connection management needs. A test checks them against the headers. */
final class CmConstants {
  static final int AF_INET = 2;
  static final int AF_INET6 = 10;
  static final int RDMA_PS_TCP = 0x106;
  static final int RDMA_MAX_RESP_RES = 0xff;
  static final int RDMA_MAX_INIT_DEPTH = 0xff;
  static final int EADDRNOTAVAIL = 99;
  static final int ENETUNREACH = 101;

  private CmConstants() {}
}
