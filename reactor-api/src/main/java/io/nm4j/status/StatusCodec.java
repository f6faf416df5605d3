package io.nm4j.status;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nm4j.core.spi.JobStatus;
import io.nm4j.core.spi.RailStatus;
import io.nm4j.status.Status.Gate;
import io.nm4j.status.Status.Port;
import io.nm4j.status.Status.Reason;
import io.nm4j.status.Status.Receive;
import io.nm4j.status.Status.Some;
import io.nm4j.status.Status.Space;
import io.nm4j.status.Status.Stall;
import io.nm4j.udconnect.query.NodeInfo;
import java.io.ByteArrayOutputStream;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * A {@link Status} on the wire: the byte STATUS, then the fields of each record in their order. A
 * number, a flag or an enum has 8 bytes, little-endian. Text, in UTF-8, a list and a map follow
 * their size.
 *
 * <p>The first release refuses a reason that it does not know, so PUBLISHER is written as LINK. Two
 * lists that it does not read may follow the last field: the true reason of each stall in turn, and
 * the rails of each gate. The job may follow those. Bytes after them are left for later releases.
 */
public final class StatusCodec {
  private static final int LONGEST_TEXT = 512;

  private StatusCodec() {}

  static byte[] encode(Status status) {
    Writer out = new Writer();
    out.bytes.write(StatusChannel.STATUS);
    out.status(status);
    return out.bytes.toByteArray();
  }

  /**
   * Reads an answer. Control characters in its text are replaced, since it goes to a terminal.
   *
   * @throws IllegalArgumentException if it is malformed
   */
  public static Status decode(byte[] answer) {
    try {
      ByteBuffer in = ByteBuffer.wrap(answer).order(ByteOrder.LITTLE_ENDIAN);
      if (in.get() != StatusChannel.STATUS) {
        throw new IllegalArgumentException("it is not a status");
      }
      ByteBuffer again = in.slice().order(ByteOrder.LITTLE_ENDIAN);
      Reader reader = new Reader(in, Collections.emptyIterator(), Collections.emptyIterator());
      Status status = reader.status(JobStatus.NONE);
      if (in.remaining() < Long.BYTES) {
        return status;
      }
      List<Long> reasons = reader.list(in::getLong);
      List<List<RailStatus>> rails =
          in.remaining() >= Long.BYTES ? reader.list(() -> reader.list(reader::rail)) : List.of();
      JobStatus job = in.remaining() >= Long.BYTES ? reader.job() : JobStatus.NONE;
      return new Reader(again, reasons.iterator(), rails.iterator()).status(job);
    } catch (BufferUnderflowException e) {
      throw new IllegalArgumentException("it is cut short", e);
    }
  }

  @SuppressWarnings("EnumOrdinal")
  private static final class Writer {
    final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

    void status(Status status) {
      numbers(status.pid(), status.watchedNanos());
      map(status.unusedDrivers(), this::text);
      map(status.counters(), this::numbers);
      list(status.ports(), this::port);
      numbers(status.matchedGates(), status.stalledGates());
      list(status.gates(), this::gate);
      some(status.receives(), this::receive);
      List<Reason> reasons =
          status.gates().stream()
              .flatMap(gate -> gate.stalls().first().stream().map(Stall::reason))
              .toList();
      JobStatus job = status.job();
      boolean hasRails =
          job.size() > 0 || status.gates().stream().anyMatch(gate -> !gate.rails().isEmpty());
      if (hasRails || reasons.contains(Reason.PUBLISHER)) {
        list(reasons, reason -> numbers(reason.ordinal()));
      }
      if (hasRails) {
        list(status.gates(), gate -> list(gate.rails(), this::rail));
      }
      if (job.size() > 0) {
        numbers(job.rank(), job.size());
        map(job.ranks(), this::numbers);
        list(job.waits(), this::text);
      }
    }

    void rail(RailStatus rail) {
      text(rail.driver());
      text(rail.localAddress());
      text(rail.remoteAddress());
      numbers(
          rail.state().ordinal(), rail.bytesSent(), rail.bytesReceived(), rail.bytesPerSecond());
    }

    void port(Port port) {
      NodeInfo info = port.info();
      text(info.device());
      numbers(
          info.guid(), info.port(), info.connections(), info.peerLimit(), info.registeredBytes());
      map(port.counters(), this::numbers);
    }

    void gate(Gate gate) {
      text(gate.peer());
      text(gate.driver());
      text(gate.ended());
      map(gate.unusedDrivers(), this::text);
      map(gate.counters(), this::numbers);
      numbers(gate.sentLately(), gate.receivedLately());
      some(gate.stalls(), this::stall);
      some(gate.receives(), this::receive);
    }

    void stall(Stall stall) {
      numbers(
          (stall.reason() == Reason.PUBLISHER ? Reason.LINK : stall.reason()).ordinal(),
          stall.space().ordinal(),
          stall.tag(),
          stall.count(),
          stall.bytes());
    }

    void receive(Receive receive) {
      numbers(
          receive.space().ordinal(),
          receive.tag(),
          receive.mask(),
          receive.demand() ? 1 : 0,
          receive.count());
    }

    <T> void some(Some<T> some, Consumer<T> element) {
      list(some.first(), element);
      numbers(some.total());
    }

    <T> void map(Map<String, T> map, Consumer<T> value) {
      list(
          map.entrySet(),
          entry -> {
            text(entry.getKey());
            value.accept(entry.getValue());
          });
    }

    <T> void list(Collection<T> list, Consumer<T> element) {
      numbers(list.size());
      list.forEach(element);
    }

    void text(String text) {
      byte[] encoded = text.substring(0, Math.min(text.length(), LONGEST_TEXT)).getBytes(UTF_8);
      numbers(encoded.length);
      bytes.writeBytes(encoded);
    }

    void numbers(long... numbers) {
      for (long number : numbers) {
        for (int shift = 0; shift < Long.SIZE; shift += Byte.SIZE) {
          bytes.write((int) (number >>> shift));
        }
      }
    }
  }

  private record Reader(
      ByteBuffer in, Iterator<Long> trueReasons, Iterator<List<RailStatus>> rails) {
    JobStatus job() {
      return new JobStatus(count(), count(), map(in::getLong), list(this::text));
    }

    Status status(JobStatus job) {
      return new Status(
          in.getLong(),
          in.getLong(),
          map(this::text),
          map(in::getLong),
          list(this::port),
          count(),
          count(),
          list(this::gate),
          some(this::receive),
          job);
    }

    Port port() {
      NodeInfo info = new NodeInfo(text(), in.getLong(), count(), count(), count(), in.getLong());
      return new Port(info, map(in::getLong));
    }

    Gate gate() {
      return new Gate(
          text(),
          text(),
          text(),
          map(this::text),
          map(in::getLong),
          in.getLong(),
          in.getLong(),
          some(this::stall),
          some(this::receive),
          rails.hasNext() ? rails.next() : List.of());
    }

    RailStatus rail() {
      return new RailStatus(
          text(),
          text(),
          text(),
          oneOf(RailStatus.State.values()),
          in.getLong(),
          in.getLong(),
          in.getLong());
    }

    Stall stall() {
      return new Stall(reason(), oneOf(Space.values()), in.getLong(), in.getLong(), in.getLong());
    }

    /** A true reason that only a later release knows leaves the one that stands for it. */
    Reason reason() {
      Reason[] known = Reason.values();
      Reason written = oneOf(known);
      long code = trueReasons.hasNext() ? trueReasons.next() : -1;
      return code >= 0 && code < known.length ? known[(int) code] : written;
    }

    Receive receive() {
      return new Receive(
          oneOf(Space.values()), in.getLong(), in.getLong(), in.getLong() != 0, in.getLong());
    }

    <T> Some<T> some(Supplier<T> element) {
      return new Some<>(list(element), count());
    }

    <T> Map<String, T> map(Supplier<T> value) {
      Map<String, T> map = new LinkedHashMap<>();
      for (int left = count(); left > 0; left--) {
        map.put(text(), value.get());
      }
      return map;
    }

    <T> List<T> list(Supplier<T> element) {
      List<T> list = new ArrayList<>();
      for (int left = count(); left > 0; left--) {
        list.add(element.get());
      }
      return list;
    }

    String text() {
      int size = count();
      if (size > in.remaining()) {
        throw new BufferUnderflowException();
      }
      byte[] encoded = new byte[size];
      in.get(encoded);
      return new String(encoded, UTF_8).replaceAll("\\p{Cc}", "?");
    }

    <T> T oneOf(T[] values) {
      return values[upTo(values.length - 1)];
    }

    int count() {
      return upTo(Integer.MAX_VALUE);
    }

    int upTo(int most) {
      long number = in.getLong();
      if (number < 0 || number > most) {
        throw new IllegalArgumentException(
            "it has %d where at most %d may be".formatted(number, most));
      }
      return (int) number;
    }
  }
}
