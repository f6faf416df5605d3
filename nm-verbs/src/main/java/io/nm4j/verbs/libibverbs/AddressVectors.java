package io.nm4j.verbs.libibverbs;

import io.nm4j.verbs.AddressVector;

/** Converts to and from {@code ibv_ah_attr}. */
final class AddressVectors {
  private AddressVectors() {}

  static void write(Struct to, AddressVector vector) {
    to.set("port_num", vector.port()).set("dlid", vector.lid()).set("sl", vector.serviceLevel());
    AddressVector.Global global = vector.global();
    if (global != null) {
      to.set("is_global", 1)
          .setGid("grh.dgid", global.destination())
          .set("grh.sgid_index", global.sourceGidIndex())
          .set("grh.hop_limit", global.hopLimit())
          .set("grh.traffic_class", global.trafficClass());
    }
  }

  static AddressVector read(Struct from) {
    return new AddressVector(
        from.getInt("port_num"),
        from.getInt("dlid"),
        from.getInt("sl"),
        from.get("is_global") == 0
            ? null
            : new AddressVector.Global(
                from.getGid("grh.dgid"),
                from.getInt("grh.sgid_index"),
                from.getInt("grh.hop_limit"),
                from.getInt("grh.traffic_class")));
  }
}
