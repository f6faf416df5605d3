package io.nm4j.core.rail;

import io.nm4j.core.counter.Counters;
import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.spi.RailStatus;
import io.nm4j.core.wire.MalformedException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The rails of one gate: which there are, and what follows when one comes or goes. Owned by the
 * engine, except for {@link #status}.
 *
 * <p>Whoever removes a rail says so in a numbered packet. Once that is acknowledged, the peer is
 * known to live and to have closed its end, so no RDMA request of that rail can still take effect.
 */
public final class RailSet {
  /** What the rails need from their gate. */
  public interface Owner {
    Counters counters();

    /** Sends the packet that the gate has open. */
    void flush();

    void protocolError(MalformedException error);

    /** Opens more rails, or null if this node has no URL of the peer. */
    @Nullable Dialler dialler();

    /** A rail has come or gone, or the peer has confirmed that it has gone. */
    void railsChanged();

    /** Small messages now take this rail. {@code worse} says that its driver is a worse one. */
    void quickestChanged(RailStatus rail, boolean worse);

    void railLost(RailStatus rail, String reason);

    /** A rail has been added after one was lost. */
    void railRestored(RailStatus rail);
  }

  /** Opens links to the peer, and adds them to the set. */
  public interface Dialler {
    /** Dials the paths that share no end with a rail, and those of a better driver. */
    void addRails();

    /** No rail is healthy, so it dials every path that has none. */
    void replaceRails();

    /** Closes the links that are not rails yet. Allocates nothing. */
    void stop();
  }

  /** More failures than this, with no packet getting through between them, end the gate. */
  private static final int MAX_UNCONFIRMED = 2 * RailTerms.MAX_RAILS;

  private static final Rail[] NONE = {};

  /** A rail that the peer has been told to drop. The reason is null if it did not fail. */
  private record Removal(Rail rail, @Nullable String reason, int sequence) {}

  final RailContext node;
  final Owner owner;
  final RailSender sender;
  final RailReceiver receiver;
  final RailScheduler scheduler;
  final RailMonitor monitor;

  /** Whether this end retires needless rails. Only one does, or each might retire the other's. */
  final boolean retiresRails;

  /** Oldest first. Replaced, never changed. */
  Rail[] rails = NONE;

  int limit;

  private final RdmaScheduler rdma = new RdmaScheduler(this);
  private List<Removal> unconfirmed = List.of();

  /** The failed rails whose paths have no rail now. */
  private volatile List<Rail> failed = List.of();

  private volatile Rail[] published = NONE;
  private @Nullable LinkListener gate;
  private int lastSerial;
  private int driverRank;
  private int trafficMark;
  private boolean railsWanted;
  private boolean peerEnded;
  private boolean closed;

  public RailSet(RailContext node, Owner owner, boolean retiresRails, Link first, RailTerms terms) {
    this.node = node;
    this.owner = owner;
    this.retiresRails = retiresRails;
    limit = node.limit();
    driverRank = terms.driverRank();
    sender = new RailSender(this);
    receiver = new RailReceiver(this);
    scheduler = new RailScheduler(this);
    monitor = new RailMonitor(this);
    append(first, terms);
    scheduler.review();
  }

  /** What the gate writes to. */
  public RailSender link() {
    return sender;
  }

  public RdmaRails rdma() {
    return rdma;
  }

  /** Sets what gets the packets, and returns the listener of the first link. */
  public LinkListener start(LinkListener listener) {
    gate = listener;
    return rails[0];
  }

  public List<Rail> rails() {
    return List.of(rails);
  }

  /** The most rails that both ends allow. */
  public int limit() {
    return limit;
  }

  /** Whether it would take another link. Some may be needless, and are retired later. */
  public boolean isOpenToRails() {
    return !closed && !peerEnded && rails.length < RailTerms.MAX_RAILS;
  }

  /** The number by which the peer is to know the RDMA domain of a link's end here. */
  public int domainOf(Link link) {
    return rdma.register(link.capabilities().rdma());
  }

  /** Takes a link that has proven that it belongs to the gate. */
  public void add(Link link, RailTerms terms) {
    sender.finishClaim();
    limit = Math.min(node.limit(), terms.peerLimit());
    Rail rail = append(link, terms);
    link.redirect(rail);
    owner.counters().counter("rails.added").increment();
    if (failed.stream().anyMatch(old -> isReplacedBy(old, rail))) {
      failed = failed.stream().filter(old -> !isReplacedBy(old, rail)).toList();
      owner.railRestored(rail.status(true));
    }
    for (Rail each : rails) {
      sender.sendKeepalive(each);
    }
    changed();
    leaveDownPaths();
    sender.linkWritable();
  }

  /**
   * The path of the last rail refuses connections, as when the peer's process has ended.
   *
   * @param certain whether no other path can still answer
   */
  public void peerIsGone(boolean certain) {
    if (rails.length == 0 && !closed) {
      if (certain) {
        monitor.giveUp();
      } else {
        monitor.shortenWait();
      }
    }
  }

  /** The last rail that was removed and that the peer has not confirmed, or null. */
  public @Nullable Rail lastRemoved() {
    return unconfirmed.isEmpty() ? null : unconfirmed.getLast().rail;
  }

  /** The rails, and then the failed ones that have not been replaced. Any thread. */
  public List<RailStatus> status() {
    return Stream.concat(Arrays.stream(published), failed.stream())
        .map(rail -> rail.status(scheduler.isAllowed(rail) && !rail.slow))
        .toList();
  }

  LinkListener gate() {
    return Objects.requireNonNull(gate);
  }

  boolean hasRail(int serial) {
    for (Rail rail : rails) {
      if (rail.serial == serial) {
        return true;
      }
    }
    return false;
  }

  /** Whether the peer has closed its end of every rail that has failed. */
  boolean isFenced() {
    return unconfirmed.isEmpty() && Arrays.stream(rails).noneMatch(rail -> rail.broken);
  }

  void countResend(boolean sentBefore) {
    if (sentBefore) {
      owner.counters().counter("rails.resent").increment();
    }
  }

  /** Whether the gate has sent a packet or an RDMA request since the last call. */
  boolean takeTrafficMark() {
    int before = trafficMark;
    trafficMark = sender.log.nextSequence() + rdma.requests();
    return trafficMark != before;
  }

  /** The gate has use for more rails: it streams, or has been busy for a while. */
  void wantRails() {
    if (!railsWanted) {
      railsWanted = true;
      node.loop().defer(this::startAddingRails);
    }
  }

  void addRails() {
    Dialler dialler = railsWanted && isOpenToRails() ? owner.dialler() : null;
    if (dialler != null) {
      dialler.addRails();
    }
  }

  void replaceRails() {
    Dialler dialler = isOpenToRails() ? owner.dialler() : null;
    if (dialler != null) {
      dialler.replaceRails();
    }
  }

  /** Moves off the rails whose paths are down. One with no alternative may yet come back. */
  void leaveDownPaths() {
    if (Arrays.stream(rails).allMatch(rail -> rail.pathDown)) {
      replaceRails();
      return;
    }
    for (Rail rail : rails) {
      if (rail.pathDown) {
        fail(rail, "its port went down, or the peer's did not answer", 0);
      }
    }
  }

  void fail(Rail rail, String reason, long silentNanos) {
    if (!remove(rail)) {
      return;
    }
    if (!peerEnded) {
      tellPeer(rail, reason);
    }
    if (rails.length == 0) {
      receiver.deliverRest();
      if (!closed) {
        // One that never carried anything failed for the same cause as the last, whatever it says.
        boolean unproven = rail.acknowledged == 0 && unconfirmed.size() > 1;
        String cause = unproven ? unconfirmed.getFirst().reason : null;
        monitor.awaitRail(cause == null ? reason : cause, silentNanos);
        replaceRails();
      }
    }
    if (!closed && (unconfirmed.size() > MAX_UNCONFIRMED || (peerEnded && rails.length == 0))) {
      gate().lost(reason);
    }
  }

  void retire(Rail rail) {
    if (remove(rail)) {
      tellPeer(rail, null);
    }
  }

  void droppedByPeer(long id, boolean hasFailed) {
    String reason = "the peer found that it had failed";
    for (Rail rail : rails) {
      if (rail.terms.id() == id && hasFailed) {
        fail(rail, reason, 0);
      } else if (rail.terms.id() == id) {
        retire(rail);
      }
    }
    if (!hasFailed) {
      // Its link may have closed before this packet came.
      unconfirmed =
          unconfirmed.stream()
              .map(it -> it.rail.terms.id() == id ? new Removal(it.rail, null, it.sequence) : it)
              .toList();
    }
    if (rails.length == 0 && !closed && !hasFailed) {
      monitor.awaitRail(reason, 0);
      replaceRails();
    }
  }

  /** The peer's gate has ended. Its last packets may still be on other rails. */
  void peerEnded(Rail rail) {
    peerEnded = true;
    fail(rail, "the peer closed the connection", RailMonitor.CLOSED_BY_PEER);
  }

  void acknowledgedUpTo(int sequence) {
    if (!unconfirmed.isEmpty()) {
      confirmRemovals(sequence);
    }
  }

  void chooseQuickest() {
    scheduler.review();
    Rail quickest = scheduler.quickest();
    if (quickest != null && quickest.driverRank() != driverRank) {
      boolean worse = quickest.driverRank() > driverRank;
      driverRank = quickest.driverRank();
      owner.quickestChanged(quickest.status(true), worse);
    }
  }

  /** Closes every rail, after what it has been sent. Allocates nothing. */
  void close() {
    if (!closed) {
      closed = true;
      Rail[] last = rails;
      rails = published = NONE;
      failed = List.of();
      for (Rail rail : last) {
        rail.removed = true;
        sender.sendEnd(rail);
        rail.link.close();
      }
      scheduler.review();
      sender.review();
      monitor.stop();
      receiver.free();
      sender.log.free();
    }
  }

  private Rail append(Link link, RailTerms terms) {
    lastSerial = lastSerial % ResendLog.RAIL_MASK + 1;
    Rail rail = new Rail(this, link, terms, lastSerial);
    rdma.register(rail.rdma);
    Rail[] more = Arrays.copyOf(rails, rails.length + 1);
    more[rails.length] = rail;
    rails = published = more;
    sender.review();
    return rail;
  }

  private boolean remove(Rail rail) {
    if (rail.removed) {
      return false;
    }
    sender.finishClaim();
    rail.removed = true;
    rails = published = Arrays.stream(rails).filter(other -> other != rail).toArray(Rail[]::new);
    rail.link.abort();
    changed();
    return true;
  }

  private void changed() {
    chooseQuickest();
    sender.review();
    monitor.watch();
    owner.railsChanged();
  }

  private void tellPeer(Rail rail, @Nullable String reason) {
    List<Removal> more = new ArrayList<>(unconfirmed);
    more.add(new Removal(rail, reason, sender.log.nextSequence()));
    unconfirmed = more;
    sender.post(reason == null ? RailHeader.RAIL_RETIRED : RailHeader.RAIL_FAILED, rail.terms.id());
  }

  /** A failure is reported only now, since that of a peer which has died is not the rail's. */
  private void confirmRemovals(int nextSequence) {
    List<Removal> before = unconfirmed;
    unconfirmed = before.stream().filter(it -> it.sequence - nextSequence >= 0).toList();
    for (Removal removal : before.subList(0, before.size() - unconfirmed.size())) {
      if (removal.reason != null) {
        reportFailure(removal.rail, removal.reason);
      }
    }
    if (unconfirmed.isEmpty()) {
      owner.railsChanged();
    }
  }

  private void reportFailure(Rail rail, String reason) {
    owner.counters().counter("rails.lost").increment();
    owner.railLost(rail.status(false), reason);
    Rail successor =
        Arrays.stream(rails).filter(other -> isReplacedBy(rail, other)).findAny().orElse(null);
    if (successor != null) {
      owner.railRestored(successor.status(true));
    } else {
      failed =
          Stream.concat(Stream.of(rail), failed.stream().filter(old -> !isReplacedBy(old, rail)))
              .limit(RailTerms.MAX_RAILS)
              .toList();
    }
  }

  private void startAddingRails() {
    if (owner.dialler() != null) {
      addRails();
    } else if (!closed && sender.log.isComplete()) {
      sender.post(RailHeader.RAILS_WANTED, 0);
    }
  }

  private static boolean isReplacedBy(Rail old, Rail rail) {
    return old.terms.driver().equals(rail.terms.driver()) && old.path.equals(rail.path);
  }
}
