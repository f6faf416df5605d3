package io.nm4j.core.gate;

import io.nm4j.core.counter.Counters;
import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.failure.Failure;
import io.nm4j.core.memory.GateMemory;
import io.nm4j.core.progress.Loop;
import io.nm4j.core.receive.Inbox;
import io.nm4j.core.send.Outbox;
import io.nm4j.core.wire.Allowance;
import io.nm4j.core.wire.Contact;
import io.nm4j.core.wire.MalformedException;
import io.nm4j.core.wire.NodeId;
import io.nm4j.core.wire.PacketWriter;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The life of one gate, from unused to ended. Its public methods are for any thread; its state
 * belongs to the engine.
 */
public final class GateCore {
  enum State {
    UNUSED,
    CONNECTING,
    OPEN,
    /** Ended for its users, and still exchanging CLOSE frames. */
    PARTING,
    ENDED
  }

  final NodeId peer;

  /** Whether the peer holds a token. Any thread. */
  final Predicate<Token> holdsToken;

  private final GateTable table;
  private final Loop loop;
  private final @Nullable Contact contact;
  private final Counters counters = new Counters();
  private final PacketWriter writer;
  private final GateMemory memory;
  private final Inbox inbox;
  private final Outbox outbox;
  private final Receipts receipts;
  private final Parting parting;
  private final Runnable pump = this::pump;
  private final CompletableFuture<Failure> ended = new CompletableFuture<>();
  private final CompletableFuture<@Nullable Failure> released = new CompletableFuture<>();
  private final Object attachment;
  private volatile State state = State.UNUSED;
  private volatile boolean closing;
  private volatile String driver = "none";
  private volatile Map<String, String> unusedDrivers = Map.of();
  private Runnable onOpen = () -> {};
  private @Nullable Dialler dialler;
  private @Nullable Link link;
  private @Nullable Failure ending;
  private boolean pumpDue;
  private boolean requestsFirst;

  /** Takes the peer's contact if a user asked for the gate, or null if the peer dialled. */
  GateCore(GateTable table, NodeId peer, @Nullable Contact contact, Predicate<Token> holdsToken) {
    GateContext node = table.context;
    this.table = table;
    this.peer = peer;
    this.contact = contact;
    this.holdsToken = holdsToken;
    loop = node.loop();
    writer = new PacketWriter(node.stage(), counters);
    Halves owner = new Halves();
    memory =
        new GateMemory(
            node.regions(), this::connect, this::schedulePump, node.sendLimit(), counters);
    inbox = new Inbox(node.matcher(), owner, memory, node.allowance(), counters);
    outbox = new Outbox(loop, owner, writer, memory, node.sendLimit(), counters);
    receipts = new Receipts(loop, outbox);
    parting =
        new Parting(node, peer, inbox, receipts, () -> lose("the peer did not answer in time"));
    attachment = node.attach().apply(this);
  }

  public NodeId peer() {
    return peer;
  }

  public Inbox inbox() {
    return inbox;
  }

  public Outbox outbox() {
    return outbox;
  }

  public GateMemory memory() {
    return memory;
  }

  public Loop loop() {
    return loop;
  }

  public Counters counters() {
    return counters;
  }

  public Object attachment() {
    return attachment;
  }

  public String driver() {
    return driver;
  }

  /** Why each other driver is not the one in use, once connected. */
  public Map<String, String> unusedDrivers() {
    return unusedDrivers;
  }

  /** Completes on the progress thread when the gate takes no more sends. */
  public CompletableFuture<Failure> ended() {
    return ended;
  }

  /** Adds to what the engine runs when the gate has connected. Only while it is being attached. */
  public void onOpen(Runnable task) {
    Runnable earlier = onOpen;
    onOpen =
        () -> {
          earlier.run();
          task.run();
        };
  }

  /** Ends the gate, because the peer broke the protocol. Only in the loop. */
  public void violated(MalformedException how) {
    lose("the peer broke the protocol: it sent " + how.getMessage());
  }

  /** Starts to connect, if nothing has yet. */
  public void connect() {
    if (state == State.UNUSED) {
      loop.execute(this::dial);
    }
  }

  public void flush(Flush flush) {
    Failure refusal = outbox.admit();
    if (refusal != null) {
      flush.finished(refusal);
      return;
    }
    loop.execute(
        () -> {
          receipts.add(flush);
          schedulePump();
        });
  }

  /**
   * Starts to close, and drops unread messages.
   *
   * @return completes when the link is given up, with a failure if completed sends may be lost
   */
  public CompletableFuture<@Nullable Failure> close() {
    closing = true;
    loop.execute(() -> closeNow(Failure.closed(this + " is closed")));
    return released;
  }

  @Override
  public String toString() {
    return "the gate to node " + peer;
  }

  State state() {
    return state;
  }

  boolean isClosing() {
    return closing;
  }

  boolean hasContact() {
    return contact != null;
  }

  Token token() {
    return new Token(Objects.requireNonNull(contact).token());
  }

  private void dial() {
    if (state != State.UNUSED || contact == null) {
      return;
    }
    state = State.CONNECTING;
    if (!peer.equals(table.context.id())) {
      dialler = new Dialler(table, this, contact);
      dialler.start();
    } else if (holdsToken.test(table.context.token())) {
      SelfLink self = new SelfLink(loop);
      self.listen(open(self, SelfLink.NAME, table.context.allowance()));
    } else {
      lose("the token in the URL is not that node's");
    }
  }

  /** Takes the link that both ends chose, and returns who reads it. */
  LinkListener open(Link chosen, String name, Allowance allowance) {
    Map<String, String> reasons = new LinkedHashMap<>(table.context.idleDrivers());
    String otherwise = dialler != null ? name + " comes first" : "the peer chose " + name;
    table.context.drivers().forEach(other -> reasons.put(other.name(), otherwise));
    if (dialler != null) {
      reasons.putAll(dialler.reasons());
      dialler.stop();
      dialler = null;
    }
    reasons.remove(name);
    unusedDrivers = Collections.unmodifiableMap(reasons);
    driver = name;
    link = chosen;
    state = State.OPEN;
    writer.attach(chosen);
    outbox.open(allowance);
    memory.open(chosen);
    onOpen.run();
    schedulePump();
    return new FrameReader(this, writer);
  }

  void writable() {
    writer.unblock();
    schedulePump();
  }

  void acknowledged(long count) {
    receipts.confirm(count);
    if (state == State.PARTING) {
      schedulePump();
    }
  }

  void closedByPeer(long count) {
    parting.heard(count);
    if (state == State.OPEN) {
      part(Failure.closed("node " + peer + " closed the gate"), false);
    }
  }

  void closeNow(Failure why) {
    closing = true;
    if (state == State.OPEN) {
      // Sends that have credit and room need not fail.
      pump();
      part(why, true);
    } else if (state == State.UNUSED || state == State.CONNECTING) {
      endForUsers(why, true);
      release(null);
    } else {
      inbox.seal(why, true);
      inbox.endReceives();
    }
  }

  /** The link is gone, or there will be none. */
  void lose(String reason) {
    if (state == State.ENDED) {
      return;
    }
    long missing = receipts.missing();
    String lost = "lost node %s: %s".formatted(peer, reason);
    Failure why =
        Failure.lost(
            missing == 0 ? lost : lost + "; " + missing + " completed sends are unconfirmed");
    boolean atRisk = missing > 0 && (state == State.OPEN || parting.beganHere());
    if (state != State.PARTING) {
      endForUsers(why, false);
    }
    release(atRisk ? why : null);
  }

  private void part(Failure why, boolean here) {
    parting.begin(here);
    endForUsers(why, /* discard= */ here);
    schedulePump();
  }

  private void endForUsers(Failure why, boolean discard) {
    state = State.PARTING;
    ending = why;
    if (dialler != null) {
      dialler.stop();
      dialler = null;
    }
    writer.flush();
    inbox.seal(why, discard);
    outbox.end(why);
    inbox.endReceives();
    memory.end(why);
    loop.submit(() -> ended.complete(why));
  }

  private void release(@Nullable Failure loss) {
    state = State.ENDED;
    parting.end();
    writer.detach();
    if (link != null) {
      link.close();
      link = null;
    }
    memory.release();
    receipts.end(loss != null ? loss : Objects.requireNonNull(ending));
    table.released(this, loss);
    released.complete(loss);
  }

  private void schedulePump() {
    if (!pumpDue) {
      pumpDue = true;
      loop.defer(pump);
    }
  }

  /** Writes what the gate has to say: replies first, since the peer may be waiting for them. */
  private void pump() {
    pumpDue = false;
    if (link != null && inbox.writeReplies(writer) && memory.writeReplies(writer)) {
      if (state == State.OPEN) {
        // These two take turns at going first, so that neither can keep the link to itself.
        requestsFirst = !requestsFirst && !outbox.hasUrgent();
        if (requestsFirst) {
          memory.writeRequests(writer);
        }
        outbox.write();
        memory.writeRequests(writer);
        receipts.write(writer);
      } else if (parting.advance(writer)) {
        writer.flush();
        release(null);
      }
    }
    writer.flush();
    outbox.signal();
    memory.signal();
  }

  private final class Halves implements Inbox.Owner, Outbox.Owner {
    @Override
    public Object attachment() {
      return attachment;
    }

    @Override
    public void use() {
      connect();
    }

    @Override
    public void wantsToWrite() {
      schedulePump();
    }

    @Override
    public boolean isClosing() {
      return closing;
    }

    @Override
    public void drained() {
      table.drained(GateCore.this);
    }

    @Override
    public String toString() {
      return GateCore.this.toString();
    }
  }
}
