package io.nm4j.udconnect.mad;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.driver.DriverHost;
import io.nm4j.core.setting.EngineSettings;
import io.nm4j.core.time.Timers;
import io.nm4j.udconnect.datagram.ContextAddress;
import io.nm4j.udconnect.datagram.Datagrams;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The management interface of a context: it gives requests to agents, and responses to the
 * transactions that await them. Owned by the engine.
 *
 * <p>Pending transactions are hashed by id here, and ordered by timeout in the engine's {@link
 * Timers}, which is how a sleeping engine knows when to wake for them.
 */
public final class Management implements AutoCloseable {
  private record Registration(Agent agent, boolean authenticated) {}

  final DriverHost host;
  final Datagrams datagrams;
  final Counter resent;
  private final AccessKey key;
  private final long timeoutNanos;
  private final Map<MadAttribute, Registration> agents = new HashMap<>();
  private final Map<Long, Transaction> pending = new LinkedHashMap<>();
  private final Counter ignored;

  public Management(DriverHost host, Datagrams datagrams) {
    this.host = host;
    this.datagrams = datagrams;
    key = AccessKey.generate(host.random());
    timeoutNanos = host.settings().get(EngineSettings.PEER_TIMEOUT).toNanos();
    resent = host.counters().counter("ibverbs.datagrams.resent");
    ignored = host.counters().counter("ibverbs.datagrams.ignored");
  }

  public ContextAddress address() {
    return datagrams.address();
  }

  /** The key with which requests to an authenticated agent must be signed. */
  public AccessKey key() {
    return key;
  }

  /** How long a transaction waits for its response. */
  public long timeoutNanos() {
    return timeoutNanos;
  }

  /** Adds an agent for {@link #set} requests from whoever knows this context's incarnation. */
  public void register(MadAttribute attribute, Agent agent) {
    agents.put(attribute, new Registration(agent, false));
  }

  /** Adds an agent for {@link #get} requests. A caller without the key gets no answer at all. */
  public void registerAuthenticated(MadAttribute attribute, Agent agent) {
    agents.put(attribute, new Registration(agent, true));
  }

  /** Asks a peer's agent to do something. */
  public Transaction set(
      ContextAddress to, MadAttribute attribute, ByteBuffer data, Transaction.Callback callback) {
    return begin(request(to, attribute, Mad.SET, 0, data), to, null, callback);
  }

  /** Queries a peer's authenticated agent. Request and response are signed with its key. */
  public Transaction get(
      ContextAddress to,
      AccessKey peerKey,
      MadAttribute attribute,
      int modifier,
      Transaction.Callback callback) {
    return begin(
        request(to, attribute, Mad.GET, modifier, ByteBuffer.allocate(0)), to, peerKey, callback);
  }

  /** Takes any bytes that reached the endpoint. */
  public void received(byte[] datagram) {
    assert host.isEngineThread();
    Mad mad = Mad.decode(datagram);
    if (mad == null || mad.method() == Mad.RESPONSE) {
      ignored.add(mad != null && finish(mad, datagram) ? 0 : 1);
    } else if (mad.method() == Mad.SET && mad.target() == address().incarnation()) {
      // Connecting a queue pair looks the neighbour up too, and would block if that failed.
      datagrams.whenReachable(mad.sender(), () -> ignored.add(serve(mad, datagram) ? 0 : 1));
    } else {
      ignored.add(serve(mad, datagram) ? 0 : 1);
    }
  }

  /** Ends every transaction with {@link MadStatus#CANCELLED}. */
  @Override
  public void close() {
    for (Transaction transaction : List.copyOf(pending.values())) {
      transaction.end(MadStatus.CANCELLED, ByteBuffer.allocate(0));
    }
  }

  private boolean finish(Mad response, byte[] datagram) {
    Transaction transaction = pending.get(response.transaction());
    if (transaction == null || !transaction.isAuthentic(datagram)) {
      return false;
    }
    transaction.end(response.status(), response.data());
    return true;
  }

  private boolean serve(Mad request, byte[] datagram) {
    Registration registration = agents.get(request.attribute());
    boolean authenticated = request.method() == Mad.GET;
    if (authenticated ? !key.verify(datagram) : request.method() != Mad.SET) {
      return false;
    }
    if (registration != null && registration.authenticated() != authenticated) {
      return false;
    }
    MadStatus status = MadStatus.OK;
    ByteBuffer answer = ByteBuffer.allocate(0);
    if (request.version() != Mad.VERSION) {
      status = MadStatus.BAD_VERSION;
    } else if (request.target() != address().incarnation()) {
      status = MadStatus.STALE;
    } else if (registration == null) {
      status = MadStatus.UNSUPPORTED;
    } else {
      answer = registration.agent().answer(request);
      if (answer == null) {
        return false;
      }
    }
    byte[] response = request.response(responseAddress(request), status, answer).encode();
    if (authenticated) {
      key.sign(response);
    }
    datagrams.send(request.sender(), response);
    return true;
  }

  /** Our address with the incarnation that the request named, so that ours is not disclosed. */
  private ContextAddress responseAddress(Mad request) {
    ContextAddress own = address();
    return new ContextAddress(
        request.target(), own.gid(), own.queuePair(), own.lid(), own.mtu(), own.needsGrh());
  }

  private Mad request(
      ContextAddress to, MadAttribute attribute, int method, int modifier, ByteBuffer data) {
    // A random id is never shared with an earlier transaction, even of an earlier incarnation.
    long id = host.random().nextLong();
    return new Mad(
        attribute,
        Mad.VERSION,
        method,
        MadStatus.OK,
        id,
        modifier,
        address(),
        to.incarnation(),
        data);
  }

  private Transaction begin(
      Mad request, ContextAddress to, @Nullable AccessKey peerKey, Transaction.Callback callback) {
    Transaction transaction = new Transaction(this, request, to, peerKey, callback);
    pending.put(request.transaction(), transaction);
    transaction.send();
    return transaction;
  }

  void forget(long transaction) {
    pending.remove(transaction);
  }
}
