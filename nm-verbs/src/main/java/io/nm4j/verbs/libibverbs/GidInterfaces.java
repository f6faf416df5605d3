package io.nm4j.verbs.libibverbs;

import io.nm4j.verbs.Gid;
import io.nm4j.verbs.GidEntry;
import java.net.InterfaceAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.List;

/** Finds the network interface behind a RoCE GID. */
final class GidInterfaces {
  private static final int IPV4_MAPPED_BITS = 96;

  private GidInterfaces() {}

  /**
   * The table lists the GIDs of every network namespace, and each namespace numbers its interfaces
   * anew. So a GID is ours only if our interface of that number has its address.
   */
  static GidEntry entry(int index, Gid gid, GidEntry.Type type, int interfaceIndex) {
    GidEntry assumed = new GidEntry(index, gid, type);
    // A port's default GID comes from its MAC address, and is there with IPv6 turned off too.
    if (interfaceIndex <= 0 || gid.isLinkLocal()) {
      return assumed;
    }
    try {
      NetworkInterface owner = NetworkInterface.getByIndex(interfaceIndex);
      for (InterfaceAddress own :
          owner == null ? List.<InterfaceAddress>of() : owner.getInterfaceAddresses()) {
        if (Gid.of(own.getAddress()).equals(gid)) {
          int bits = own.getNetworkPrefixLength() + (gid.isIpv4() ? IPV4_MAPPED_BITS : 0);
          return new GidEntry(index, gid, type, bits, false);
        }
      }
      return new GidEntry(index, gid, type, assumed.subnetBits(), true);
    } catch (SocketException cannotList) {
      return assumed;
    }
  }
}
