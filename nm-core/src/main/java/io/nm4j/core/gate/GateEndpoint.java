package io.nm4j.core.gate;

import io.nm4j.core.collection.IntrusiveList;
import io.nm4j.core.counter.Counters;
import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.driver.LinkPeer;
import io.nm4j.core.progress.EventLoop;
import io.nm4j.core.protocol.GateProtocols;
import io.nm4j.core.protocol.PublisherSend;
import io.nm4j.core.protocol.SendFence;
import io.nm4j.core.protocol.SingleSend;
import io.nm4j.core.protocol.rma.RmaEndpoint;
import io.nm4j.core.protocol.rma.RmaRequest;
import io.nm4j.core.rail.RdmaRails;
import io.nm4j.core.spi.Completion;
import io.nm4j.core.spi.ConnectFailure;
import io.nm4j.core.spi.ElementSource;
import io.nm4j.core.spi.Endpoint;
import io.nm4j.core.spi.EngineExecutor;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.MessageQueue;
import io.nm4j.core.spi.PendingWait;
import io.nm4j.core.spi.PublisherSendRequest;
import io.nm4j.core.spi.RailStatus;
import io.nm4j.core.spi.Request;
import io.nm4j.core.spi.RmaOperation;
import io.nm4j.core.spi.Selector;
import io.nm4j.core.spi.SendRequest;
import io.nm4j.core.strategy.PacketWriter;
import io.nm4j.core.wire.Contact;
import io.nm4j.core.wire.Feature;
import io.nm4j.core.wire.MalformedException;
import io.nm4j.core.wire.NodeId;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.security.Principal;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The life of one gate, from unused to ended. {@link Endpoint} says which methods are for any
 * thread; the rest belongs to the engine.
 */
public final class GateEndpoint implements GateProtocols.Owner {
  enum State {
    UNUSED,
    CONNECTING,
    OPEN,
    /** Ended for its users, and still exchanging CLOSE frames. */
    CLOSING,
    ENDED
  }

  /** Whether the peer is known to hold the token of a URL. Any thread. */
  final Predicate<Contact> holdsToken;

  /** Null if the peer dialled, and no user has asked for the gate. */
  final @Nullable Contact contact;

  /** The last URL of the peer that a user gave, from which more rails can be dialled. */
  volatile @Nullable Contact knownContact;

  final IntrusiveList.Entry<GateEndpoint> inTable = new IntrusiveList.Entry<>(this);

  private final NodeId peer;
  private final GateTable table;
  private final EventLoop loop;
  private final Counters counters = new Counters();
  private final GateProtocols protocols;
  private final AckTracker acks;
  private final CloseHandshake closeHandshake;
  private final GateReporter reporter;
  private final Runnable write = this::write;
  private final CompletableFuture<Failure> ended = new CompletableFuture<>();
  private final CompletableFuture<@Nullable Failure> released = new CompletableFuture<>();
  private final Object attachment;
  private volatile State state = State.UNUSED;
  private volatile boolean closing;
  private volatile boolean waitsForPausedPeer;
  private volatile String driver = "none";
  private volatile LinkPeer linkPeer = LinkPeer.UNKNOWN;
  private volatile Map<String, String> unusedDrivers = Map.of();
  private Runnable onOpen = () -> {};
  private Connector.@Nullable Attempt attempt;
  private volatile @Nullable GateRails rails;
  private @Nullable Link link;
  private @Nullable Heartbeat heartbeat;
  private @Nullable Failure endReason;
  private boolean writeScheduled;
  private boolean rmaFirst;

  GateEndpoint(
      GateTable table, NodeId peer, @Nullable Contact contact, Predicate<Contact> holdsToken) {
    GateContext node = table.context;
    this.table = table;
    this.peer = peer;
    this.contact = contact;
    knownContact = contact;
    this.holdsToken = holdsToken;
    loop = node.loop();
    protocols = new GateProtocols(node.protocols(), this, counters);
    acks = new AckTracker(loop, this, protocols);
    closeHandshake =
        new CloseHandshake(node, peer, acks, () -> lose("the peer did not answer in time"));
    reporter = new GateReporter(node, peer);
    attachment = node.attach().apply(this);
  }

  @Override
  public NodeId peer() {
    return peer;
  }

  @Override
  public EngineExecutor executor() {
    return loop;
  }

  @Override
  public Object attachment() {
    return attachment;
  }

  @Override
  public Selector select(int space, long tag, long mask) {
    return protocols.receives.select(space, tag, mask);
  }

  @Override
  public MessageQueue openQueue(int space, long tag) {
    assert loop.inLoop();
    return protocols.receives.pin(space, tag);
  }

  @Override
  public boolean hasQueued(int space, long tag) {
    assert loop.inLoop();
    return protocols.receives.hasQueued(space, tag);
  }

  @Override
  public SendRequest newSend(int space, long tag, boolean urgent, Object message, Completion done) {
    return new SingleSend(protocols, space, tag, urgent, message, done);
  }

  @Override
  public SendRequest newSynchronousSend(int space, long tag, byte[] message, Completion done) {
    return new SingleSend(protocols, space, tag, false, message, done).synchronous();
  }

  @Override
  public <T> PublisherSendRequest<T> newPublisherSend(
      int space, long tag, boolean holdsTag, ElementSource<T> from) {
    return new PublisherSend<>(protocols, space, tag, holdsTag, from);
  }

  @Override
  public boolean trySend(int space, long tag, Object message) {
    return protocols.eagerSender.trySend(space, tag, message, null);
  }

  @Override
  public long trySendBytes(int space, long tag, MemorySegment[] parts) {
    return protocols.eagerSender.trySendBytes(space, tag, parts);
  }

  @Override
  public SendRequest newFence(int space, long tag, Completion completion) {
    return new SendFence(protocols, space, tag, completion);
  }

  @Override
  public Request newFlush(Completion completion) {
    return acks.new Flush(completion);
  }

  @Override
  public Request newRma(RmaOperation operation, RmaOperation.Handler handler) {
    return new RmaRequest(protocols.rma, operation, handler);
  }

  @Override
  public void failSends(int space, long tag, Failure why) {
    assert loop.inLoop();
    protocols.sends.fail(space, tag, why);
  }

  @Override
  public void reportWaits(Consumer<PendingWait> report) {
    assert loop.inLoop();
    protocols.sends.reportWaits(report);
    protocols.receives.reportWaits(report);
  }

  @Override
  public Counters counters() {
    return counters;
  }

  @Override
  public boolean supports(Feature feature) {
    return protocols.supports(feature);
  }

  @Override
  public String driver() {
    return driver;
  }

  @Override
  public @Nullable InetSocketAddress remoteAddress() {
    return linkPeer.address();
  }

  @Override
  public @Nullable Principal principal() {
    return linkPeer.principal();
  }

  @Override
  public Map<String, String> unusedDrivers() {
    return unusedDrivers;
  }

  @Override
  public List<RailStatus> rails() {
    GateRails several = rails;
    if (state != State.OPEN) {
      return List.of();
    }
    return several != null ? several.set.status() : List.of(reporter.onlyRail(counters));
  }

  @Override
  public CompletableFuture<Failure> ended() {
    return ended;
  }

  @Override
  public void onOpen(Runnable task) {
    Runnable earlier = onOpen;
    onOpen =
        () -> {
          earlier.run();
          task.run();
        };
  }

  @Override
  public void waitForPausedPeer() {
    waitsForPausedPeer = true;
  }

  public boolean waitsForPausedPeer() {
    return waitsForPausedPeer;
  }

  @Override
  public void connect() {
    if (state == State.UNUSED) {
      loop.execute(this::dial);
    }
  }

  /** Takes the link that both ends chose, and returns its listener. */
  public LinkListener open(ChosenLink chosen) {
    assert loop.inLoop();
    String name = chosen.driver();
    Map<String, String> reasons = new LinkedHashMap<>(table.context.idleDrivers());
    String otherwise = attempt != null ? name + " comes first" : "the peer chose " + name;
    table.context.drivers().forEach(other -> reasons.put(other.name(), otherwise));
    if (attempt != null) {
      reasons.putAll(attempt.reasons());
    }
    reporter.connected(name, chosen.link().remoteAddress(), attempt);
    stopDialling();
    reasons.remove(name);
    unusedDrivers = table.shareUnusedDrivers(reasons);
    driver = name;
    state = State.OPEN;
    linkPeer = chosen.link().peer();
    LinkListener listener = openProtocols(chosen);
    if (linkPeer.mayBeProxied() && supports(Feature.HEARTBEAT)) {
      // A proxy ends a connection that carries no data, and does not count TCP's keepalives.
      heartbeat().pongEvery(table.context.peerTimeout().dividedBy(4));
    }
    if (table.context.heartbeatTimeout().isPositive() && !peer.isStatusClient()) {
      heartbeat().watch();
    }
    onOpen.run();
    scheduleWrite();
    return listener;
  }

  @Override
  public CompletableFuture<@Nullable Failure> close() {
    closing = true;
    loop.execute(() -> closeNow(Failure.closed(this + " is closed")));
    return released;
  }

  @Override
  public Runnable holdClose() {
    return closeHandshake.hold();
  }

  @Override
  public boolean isClosing() {
    return closing;
  }

  @Override
  public void scheduleWrite() {
    if (!writeScheduled) {
      writeScheduled = true;
      loop.defer(write);
    }
  }

  @Override
  public void writable() {
    protocols.writer.unblock();
    if (heartbeat != null) {
      heartbeat.linkDrained();
    }
    scheduleWrite();
  }

  @Override
  public void ackDue() {
    acks.ackDue();
    scheduleWrite();
  }

  @Override
  public void ackReceived(long count) {
    acks.ackReceived(count);
    if (state == State.CLOSING) {
      scheduleWrite();
    }
  }

  @Override
  public void closeReceived(long count) {
    closeHandshake.closeReceived(count);
    ackDue();
    if (state == State.OPEN) {
      beginClose(Failure.closed("node " + peer + " closed the gate"), false);
    }
  }

  @Override
  public void pingReceived(int intervalMillis) {
    if (state == State.OPEN) {
      heartbeat().pingReceived(intervalMillis);
    }
  }

  @Override
  public void drained() {
    table.drained(this);
  }

  @Override
  public void protocolError(MalformedException error) {
    lose("the peer broke the protocol: it sent " + error.getMessage());
  }

  @Override
  public void lose(String reason) {
    lose(reason, null);
  }

  /** The link is gone, or there will be none. */
  public void lose(String reason, @Nullable ConnectFailure detail) {
    if (state == State.ENDED) {
      return;
    }
    long missing = acks.unconfirmed();
    String lost = "lost node %s: %s".formatted(peer, reason);
    Failure why =
        Failure.unreachable(
            missing == 0 ? lost : lost + "; " + missing + " completed sends are unconfirmed",
            detail);
    boolean atRisk = missing > 0 && (state == State.OPEN || closeHandshake.beganHere());
    if (state == State.CLOSING ? atRisk : !table.isClosed()) {
      reporter.lost(reason, detail, attempt);
    }
    if (state != State.CLOSING) {
      endForUsers(why, false);
    }
    release(atRisk ? why : null);
  }

  @Override
  public String toString() {
    return "the gate to node " + peer;
  }

  /** Tells the peer, and each subscriber of a send or receive, and allocates nothing. */
  void failWithoutHeap(Failure why) {
    Link open = link;
    link = null;
    protocols.writer.detach();
    try {
      if (open != null) {
        open.close();
      }
    } finally {
      protocols.failWithoutHeap(why);
    }
  }

  /** Ends everything. It may be called again, if it throws for want of heap. */
  void abort(Failure why) {
    lose(why.message());
    closeNow(why);
    protocols.stopSending(why);
    protocols.rma.end(why);
    ended.complete(why);
    released.complete(null);
  }

  /** Null unless it is connected, and more links may join it. */
  @Nullable GateRails railsIfOpen() {
    return link == null ? null : rails;
  }

  /** Small messages now take another driver. The reason is null if that is a better one. */
  void driverChanged(String name, @Nullable String reason) {
    Map<String, String> reasons = new LinkedHashMap<>(unusedDrivers);
    reasons.put(driver, reason == null ? name + " comes first" : reason);
    reasons.remove(name);
    unusedDrivers = table.shareUnusedDrivers(reasons);
    driver = name;
  }

  State state() {
    return state;
  }

  void closeNow(Failure why) {
    closing = true;
    if (state == State.OPEN && closeHandshake.isHeld()) {
      closeHandshake.afterHolds(() -> closeNow(why));
    } else if (state == State.OPEN) {
      // Sends that have credit and room need not fail.
      write();
      beginClose(why, true);
    } else if (state == State.UNUSED || state == State.CONNECTING) {
      endForUsers(why, true);
      release(null);
    } else {
      protocols.stopReceiving(why, true);
      protocols.receives.endReceives();
    }
  }

  private LinkListener openProtocols(ChosenLink chosen) {
    GateRails several =
        chosen.railKey().length == 0
            ? null
            : new GateRails(table, this, protocols, reporter, chosen);
    Link open = several == null ? chosen.link() : several.set.link();
    RdmaRails rdma = several == null ? RdmaRails.of(open) : several.set.rdma();
    link = open;
    LinkListener frames =
        protocols.open(open, rdma, chosen.granted(), chosen.account(), chosen.features());
    rails = several;
    return several == null ? frames : several.set.start(frames);
  }

  private void dial() {
    if (state == State.UNUSED && contact != null) {
      state = State.CONNECTING;
      attempt = table.connector.newAttempt(this, contact);
      attempt.start();
    }
  }

  /** Made on first use, since most gates have none. */
  private Heartbeat heartbeat() {
    if (heartbeat == null) {
      heartbeat = new Heartbeat(table.context, this, protocols);
    }
    return heartbeat;
  }

  private void stopDialling() {
    if (attempt != null) {
      attempt.stop();
      attempt = null;
    }
  }

  private void beginClose(Failure why, boolean here) {
    reporter.closed(why.message());
    closeHandshake.begin(here);
    endForUsers(why, /* discard= */ here);
    scheduleWrite();
  }

  private void endForUsers(Failure why, boolean discard) {
    state = State.CLOSING;
    endReason = why;
    if (heartbeat != null) {
      heartbeat.stop();
    }
    stopDialling();
    protocols.writer.flush();
    protocols.stopReceiving(why, discard);
    protocols.stopSending(why);
    protocols.receives.endReceives();
    protocols.rma.end(why);
    loop.submit(() -> ended.complete(why));
  }

  private void release(@Nullable Failure loss) {
    state = State.ENDED;
    closeHandshake.end();
    protocols.writer.detach();
    if (link != null) {
      link.close();
      link = null;
    }
    if (rails != null) {
      rails.stopDialling();
    }
    protocols.rma.release();
    acks.end(loss != null ? loss : Objects.requireNonNull(endReason));
    table.released(this, loss);
    released.complete(loss);
  }

  /** Writes what is due. Control frames go first, since the peer may be waiting for them. */
  private void write() {
    writeScheduled = false;
    PacketWriter writer = protocols.writer;
    RmaEndpoint rma = protocols.rma;
    if (link != null
        && protocols.writeControlFrames()
        && acks.writeAck()
        && (heartbeat == null || heartbeat.write())
        && rma.writeReplies(writer)) {
      if (state == State.OPEN) {
        // Messages and one-sided requests alternate at going first, so that neither starves.
        rmaFirst = !rmaFirst && !protocols.hasUrgentSends();
        if (rmaFirst) {
          rma.writeRequests(writer);
        }
        protocols.writeMessages();
        rma.writeRequests(writer);
        acks.writeRequest();
      } else if (closeHandshake.advance()) {
        writer.flush();
        release(null);
      }
    }
    writer.flush();
    protocols.sends.runCompletions();
    rma.runCompletions();
  }
}
