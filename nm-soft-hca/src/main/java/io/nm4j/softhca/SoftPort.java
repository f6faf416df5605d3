package io.nm4j.softhca;

import io.nm4j.softhca.wire.Packet;
import io.nm4j.softhca.wire.Route;
import io.nm4j.verbs.AddressVector;
import io.nm4j.verbs.AsyncEvent;
import io.nm4j.verbs.Gid;
import io.nm4j.verbs.GidEntry;
import io.nm4j.verbs.Port;
import io.nm4j.verbs.VerbsException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** An adapter's port: its addresses, its partitions and its counters. */
@SuppressWarnings("EnumOrdinal") // Counters are kept in an array.
final class SoftPort {
  static final int NUMBER = 1;
  private static final int FULL_MEMBER = 0x8000;

  /** A resolved address vector. As on hardware, an unroutable one is accepted. */
  record Path(Route route, boolean routable) {}

  private final Profile profile;
  private final Port.LinkLayer linkLayer;
  private final Fabric fabric;
  private final long[] counts = new long[PortCounter.values().length];
  private PortSettings settings;

  SoftPort(Profile profile, PortSettings settings, Fabric fabric) {
    this.profile = profile;
    this.linkLayer = profile.linkLayer();
    this.settings = settings;
    this.fabric = fabric;
  }

  PortSettings settings() {
    return settings;
  }

  Port describe() {
    return new Port(
        settings.state(),
        linkLayer,
        settings.lid(),
        settings.mtu(),
        Profile.MAX_MESSAGE_BYTES,
        profile.bitsPerSecond(),
        profile.needsGrh());
  }

  /** Returns the events that the change causes. */
  List<AsyncEvent.Type> change(PortSettings after) {
    PortSettings before = settings;
    boolean wasActive = active();
    settings = after;
    fabric.portChanged(before, after);
    List<AsyncEvent.Type> events = new ArrayList<>();
    if (active() != wasActive) {
      events.add(wasActive ? AsyncEvent.Type.PORT_ERROR : AsyncEvent.Type.PORT_ACTIVE);
    }
    if (before.lid() != after.lid()) {
      events.add(AsyncEvent.Type.LID_CHANGE);
    }
    if (!before.partitionKeys().equals(after.partitionKeys())) {
      events.add(AsyncEvent.Type.PKEY_CHANGE);
    }
    if (!before.gids().equals(after.gids())) {
      events.add(AsyncEvent.Type.GID_CHANGE);
    }
    return events;
  }

  Path resolve(AddressVector vector) {
    AddressVector.Global global = vector.global();
    boolean ethernet = linkLayer == Port.LinkLayer.ETHERNET;
    if (vector.port() != NUMBER) {
      throw invalid(vector, "the only port is 1");
    } else if (ethernet && global == null) {
      throw invalid(vector, "RoCE needs a global route");
    } else if (!ethernet && (vector.lid() < 1 || vector.lid() > 0xffff)) {
      throw invalid(vector, "InfiniBand needs a LID");
    } else if (global == null && profile.needsGrh()) {
      throw invalid(vector, "Invalid argument");
    } else if (ethernet && global != null && !resolves(global.destination())) {
      throw new VerbsException(
          VerbsException.ETIMEDOUT, "cannot use " + vector + ": Connection timed out");
    } else if (global == null) {
      return new Path(new Route(settings.lid(), vector.lid(), false, Gid.ZERO, Gid.ZERO), true);
    }
    for (GidEntry entry : settings.gids()) {
      if (entry.index() == global.sourceGidIndex()) {
        Route route =
            ethernet
                ? new Route(0, 0, true, entry.gid(), global.destination())
                : new Route(settings.lid(), vector.lid(), true, entry.gid(), global.destination());
        return new Path(route, PortSettings.isRoutable(entry));
      }
    }
    throw invalid(vector, "the GID table has no such index");
  }

  /** The key at an index, or the invalid key 0 if the table has shrunk. */
  int partitionKey(int index) {
    return index < settings.partitionKeys().size() ? settings.partitionKeys().get(index) : 0;
  }

  /** Two keys match if they name one partition, and at least one is a full member of it. */
  boolean matches(int index, int packetKey) {
    int portKey = partitionKey(index);
    int partition = portKey & ~FULL_MEMBER;
    return partition != 0
        && partition == (packetKey & ~FULL_MEMBER)
        && ((portKey | packetKey) & FULL_MEMBER) != 0;
  }

  void transmit(Path path, Packet packet) {
    if (!path.routable() || !carries(packet)) {
      count(PortCounter.SEND_DISCARDS);
      return;
    }
    count(PortCounter.PACKETS_SENT);
    counts[PortCounter.PAYLOAD_BYTES_SENT.ordinal()] += packet.payload.length;
    fabric.transmit(packet);
  }

  boolean admit(Packet packet) {
    // Virtual functions share a LID, so only a routing header says which one a packet is for.
    if (!carries(packet) || (profile.needsGrh() && !packet.route.global())) {
      count(PortCounter.RECEIVE_DISCARDS);
      return false;
    }
    count(PortCounter.PACKETS_RECEIVED);
    counts[PortCounter.PAYLOAD_BYTES_RECEIVED.ordinal()] += packet.payload.length;
    return true;
  }

  void count(PortCounter counter) {
    counts[counter.ordinal()]++;
  }

  Map<String, Long> counters() {
    Map<String, Long> named = new TreeMap<>();
    for (PortCounter counter : PortCounter.values()) {
      named.put(counter.name().toLowerCase(Locale.ROOT), counts[counter.ordinal()]);
    }
    return Collections.unmodifiableMap(named);
  }

  private boolean resolves(Gid neighbour) {
    long wait = profile.costs().unresolvedNanos();
    boolean absent = wait > 0 && !neighbour.isMulticast() && !fabric.resolves(neighbour);
    fabric.blockCaller(absent ? wait : 0);
    return !absent;
  }

  private boolean active() {
    return settings.state() == Port.State.ACTIVE;
  }

  private boolean carries(Packet packet) {
    return active() && packet.payload.length <= settings.mtu();
  }

  private static VerbsException invalid(AddressVector vector, String why) {
    return new VerbsException(VerbsException.EINVAL, "cannot use " + vector + ": " + why);
  }
}
