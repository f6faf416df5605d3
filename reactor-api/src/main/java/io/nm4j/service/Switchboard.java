package io.nm4j.service;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.failure.Failure;
import io.nm4j.core.gate.GateCore;
import io.nm4j.core.progress.Loop;
import io.nm4j.core.receive.Arrival;
import io.nm4j.core.receive.Receive;
import io.nm4j.core.send.Send;
import io.nm4j.core.wire.Frame;
import io.nm4j.core.wire.MalformedException;
import io.nm4j.service.Notice.Kind;
import java.nio.ByteBuffer;
import java.util.List;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The connections on one gate. Owned by the engine.
 *
 * <p>Each side numbers the connections that it opens, and never uses a number twice. Connection n
 * carries the opener's messages on tag 2n and the answers on tag 2n + 1, so each direction has its
 * own window and a message needs no header.
 */
public final class Switchboard {
  public static final int DATA_SPACE = Frame.MAX_SPACE - 1;
  static final int NOTICE_SPACE = Frame.MAX_SPACE;
  static final long NOTICE_TAG = 0;

  /** The connections that one side may have opened on one gate. */
  static final int MAX_CONNECTIONS = 65_536;

  /** A connection lasts until its notices are answered, and posts three at most. */
  private static final int MAX_NOTICES = 2 * 3 * MAX_CONNECTIONS;

  final GateCore gate;
  final Directory directory;
  private final Loop loop;
  private final Courier courier;
  private final Counter open;
  private final Counter refused;

  /** By the tag that they receive on, which is odd if they were opened here. */
  private final Long2ObjectHashMap<Channel> channels = new Long2ObjectHashMap<>();

  private @Nullable Failure ended;
  private boolean started;
  private long lastNumber;
  private int openedHere;

  /** Any thread, before the gate connects. */
  public Switchboard(GateCore gate, Directory directory) {
    this.gate = gate;
    this.directory = directory;
    loop = gate.loop();
    courier = new Courier(gate);
    open = gate.counters().counter("connections.open");
    refused = gate.counters().counter("connections.refused");
    gate.onOpen(this::start);
  }

  /** Asks the peer for a connection. Returns null if the caller has been told why not. */
  public @Nullable Channel connect(String service, Channel.Caller caller) {
    if (ended != null) {
      caller.failed(ended);
      return null;
    }
    if (openedHere == MAX_CONNECTIONS) {
      caller.failed(
          Failure.limit(
              "%s has %d connections that this node opened, which is the limit; close some"
                  .formatted(gate, MAX_CONNECTIONS)));
      return null;
    }
    start();
    openedHere++;
    long tag = 2 * ++lastNumber + 1;
    Channel channel = add(new Channel(this, tag, service, caller));
    courier.post(new Notice(Kind.OPEN, tag ^ 1, service));
    return channel;
  }

  /** Tells the other end of the connection that receives on {@code tag} here. */
  void tell(long tag, Kind kind) {
    courier.post(new Notice(kind, tag ^ 1, ""));
  }

  void remove(long tag) {
    channels.remove(tag);
    open.set(channels.size());
    openedHere -= (int) (tag & 1);
  }

  private Channel add(Channel channel) {
    channels.put(channel.tag, channel);
    open.set(channels.size());
    return channel;
  }

  private void start() {
    if (!started) {
      started = true;
      gate.outbox().guard(DATA_SPACE, this::objection);
      Notices notices = new Notices();
      notices.addDemand(Long.MAX_VALUE);
      notices.start();
    }
  }

  private @Nullable Failure objection(long tag, Send send) {
    Channel channel = channels.get(tag ^ 1);
    return channel != null ? channel.objection(send) : Failure.closed("the connection is closed");
  }

  private void hear(byte[] message) {
    ByteBuffer in = ByteBuffer.wrap(message);
    try {
      while (in.hasRemaining() && ended == null) {
        hear(Notice.read(in));
        if (courier.backlog() > MAX_NOTICES) {
          throw new MalformedException("connection notices without reading the answers");
        }
      }
    } catch (MalformedException e) {
      gate.violated(e);
    }
  }

  private void hear(Notice notice) {
    Channel channel = channels.get(notice.tag());
    if (notice.kind() != Kind.OPEN) {
      // A caller that gives up may close a connection which was refused meanwhile.
      if (channel != null) {
        channel.hear(notice.kind());
      }
    } else if (channel != null
        || (notice.tag() & 1) != 0
        || channels.size() - openedHere == MAX_CONNECTIONS) {
      throw new MalformedException("a connection with a bad number, or one too many");
    } else {
      answer(notice.tag(), notice.service());
    }
  }

  private void answer(long tag, String service) {
    Listener listener = directory.find(service);
    if (listener == null || listener.isFull()) {
      refused.increment();
      tell(tag, listener == null ? Kind.NO_SUCH_SERVICE : Kind.BACKLOG_FULL);
    } else {
      Channel channel = add(new Channel(this, tag, service, null));
      tell(tag, Kind.ACCEPT);
      listener.offer(channel);
    }
  }

  private void gateEnded(Failure why) {
    ended = why;
    courier.clear();
    List.copyOf(channels.values()).forEach(channel -> channel.gateEnded(why));
  }

  /** Acts after each callback returns, since notices change the tables that are calling it. */
  private final class Notices extends Receive {
    Notices() {
      super(gate.inbox().select(NOTICE_SPACE, NOTICE_TAG, -1), null);
    }

    @Override
    protected boolean isStanding() {
      return true;
    }

    @Override
    protected boolean take(Arrival message) {
      byte[] notices = message.bytes();
      loop.defer(() -> hear(notices));
      return true;
    }

    @Override
    protected void end(Failure why) {
      loop.defer(() -> gateEnded(why));
    }
  }
}
