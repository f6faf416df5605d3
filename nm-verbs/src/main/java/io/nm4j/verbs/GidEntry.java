package io.nm4j.verbs;

/** A row of a port's GID table. On RoCE one GID usually appears once for each version. */
public record GidEntry(int index, Gid gid, Type type) {

  /** In the order of {@code ibv_gid_type}. */
  public enum Type {
    INFINIBAND,
    ROCE_V1,
    ROCE_V2
  }
}
