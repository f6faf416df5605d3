package io.nm4j.shm;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nm4j.core.driver.UnusableException;
import io.nm4j.ffi.Fd;
import io.nm4j.ffi.InheritedSocket;
import io.nm4j.ffi.MemoryFile;
import io.nm4j.ffi.UnixMessage;
import io.nm4j.ffi.UnixSocket;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ShmDriverTest {
  private static final String RING_MESSAGE = "52494e4701000000";

  private final SteppedHost a = new SteppedHost();
  private final SteppedHost b = new SteppedHost();
  private final UnixMessage message = new UnixMessage(8);
  private final List<Integer> descriptors = new ArrayList<>();

  @AfterEach
  void nothingStaysMapped() throws Exception {
    a.close();
    b.close();
    descriptors.forEach(Fd::close);
    assertThat(Files.readString(Path.of("/proc/self/maps"))).doesNotContain("nm4j-ring");
  }

  @Test
  void aPollingReaderNeedsNoDoorbell() throws Exception {
    LinkEnd out = connect();
    assertThat(b.driver.arm()).isTrue();
    b.driver.poll();
    for (int i = 0; i < 5_000; i++) {
      assertThat(out.send(i, 8)).isTrue();
      assertThat(b.driver.poll()).isOne();
    }
    assertThat(b.accepted.getFirst().received).isEqualTo(numbers(5_000));
    assertThat(a.counter("shm.doorbells") + b.counter("shm.doorbells")).isZero();
  }

  @Test
  void aPacketBeforeArmingForbidsSleepAndOneAfterItRingsOnce() throws Exception {
    LinkEnd out = connect();
    out.send(0, 8);
    assertThat(b.driver.arm()).isFalse();
    settle();
    assertThat(b.driver.arm()).isTrue();
    assertThat(b.wouldWake()).isFalse();
    out.send(1, 8);
    out.send(2, 8);
    assertThat(b.wouldWake()).isTrue();
    assertThat(a.counter("shm.doorbells")).isOne();
  }

  @Test
  void aBlockedWriterIsWokenByRoom() throws Exception {
    LinkEnd out = connect();
    int sent = fill(out);
    assertThat(a.driver.arm()).isTrue();
    b.step();
    b.step();
    assertThat(a.wouldWake()).isTrue();
    settle();
    assertThat(out.events).containsExactly("connected", "writable");
    assertThat(b.accepted.getFirst().received).isEqualTo(numbers(sent));
  }

  @Test
  void twoThreadsThatSleepAtEveryChanceMissNoWakeUp() throws Exception {
    LinkEnd left = connect();
    LinkEnd right = b.accepted.getFirst();
    int rounds = 20_000;
    var other = CompletableFuture.runAsync(() -> bounce(b, right, rounds, 0));
    bounce(a, left, rounds, 1);
    other.get(60, SECONDS);
    assertThat(left.received).isEqualTo(numbers(rounds));
  }

  @Test
  void everyPacketComesBeforeTheHangUp() throws Exception {
    LinkEnd out = connect();
    int sent = fill(out);
    out.link.close();
    settle();
    assertThat(b.accepted.getFirst().received).isEqualTo(numbers(sent));
    assertThat(b.accepted.getFirst().events).containsExactly("lost: the peer's Unix socket closed");
    assertThat(out.events).containsExactly("connected");
  }

  @Test
  void aListenerThatClosesItsLinkCanStillReadThePacketAndGetsNoMore() throws Exception {
    LinkEnd out = connect();
    LinkEnd in = b.accepted.getFirst();
    in.beforeReading = in.link::close;
    fill(out);
    settle();
    assertThat(in.received).containsExactly(0L);
    assertThat(in.events).isEmpty();
  }

  @Test
  void idleLinksLeaveThePolledSetAndStillDeliver() throws Exception {
    List<LinkEnd> links = new ArrayList<>();
    for (int i = 0; i < 64; i++) {
      links.add(connect());
    }
    for (int i = 0; i < 100_000; i++) {
      b.driver.poll();
    }
    assertThat(b.counter("shm.links.polled")).isEqualTo(4);
    links.forEach(link -> link.send(7, 8));
    settle();
    assertThat(b.accepted).hasSize(64).allMatch(end -> end.received.equals(List.of(7L)));
  }

  @Test
  void anotherHostOrNamespaceIsRefusedWithTheReason() throws Exception {
    ShmAddress here = ShmAddress.decode(b.driver.address());
    assertThatThrownBy(() -> a.dial(new ShmAddress(~here.boot(), here.namespace(), 1).encode()))
        .hasMessageContaining("another host");
    assertThatThrownBy(() -> a.dial(new ShmAddress(here.boot(), 5, 1).encode()))
        .hasMessageContaining("network namespace 5");
    assertThatThrownBy(() -> a.dial(new byte[3])).hasMessageContaining("3 bytes");
    assertThat(HexFormat.of().formatHex(new ShmAddress(1, 2, 3).encode()))
        .isEqualTo("010000000000000002000000000000000300000000000000");
  }

  @Test
  void aClosedNodeFailsTheDial() throws Exception {
    LinkEnd waiting = a.dial(b.driver.address());
    b.driver.close();
    a.step();
    assertThat(waiting.events).containsExactly("lost: the peer's Unix socket closed");
    assertThatThrownBy(() -> a.dial(b.driver.address())).hasMessageContaining("nothing listens");
  }

  @Test
  void aFullBacklogIsTriedAgain() throws Exception {
    ShmAddress slow = ShmAddress.local(a.random().nextLong());
    int listener = keep(UnixSocket.listen(slow.socketName(), 0));
    keep(UnixSocket.connect(slow.socketName()));
    a.dial(slow.encode());
    keep(UnixSocket.accept(listener));
    assertThat(UnixSocket.accept(listener)).isEqualTo(Fd.WOULD_BLOCK);
    a.now += SECONDS.toNanos(1);
    a.step();
    assertThat(message.receive(keep(UnixSocket.accept(listener)))).isEqualTo(8);
    keep(message.fd());
    assertThat(message.bytes().mismatch(bytes(RING_MESSAGE))).isEqualTo(-1);
  }

  @Test
  void silentCallersAreCappedAndTimedOutAndKeepNobodyOut() throws Exception {
    for (int i = 0; i < Acceptor.MAX_HALF_OPEN + 10; i++) {
      call();
      settle();
    }
    assertThat(b.counter("shm.strays")).isEqualTo(10);
    assertThat(connect().events).containsExactly("connected");
    b.now += SECONDS.toNanos(10);
    settle();
    assertThat(descriptors).allMatch(fd -> message.receive(fd) == UnixMessage.HUNG_UP);
  }

  @Test
  void aConnectionWithABadRingGetsNoLink() throws Exception {
    int good = keep(MemoryFile.create("test", Ring.RECORDS + Ring.MIN_CAPACITY));
    connectAndSend("0102030405060708", good);
    connectAndSend(RING_MESSAGE, UnixMessage.NO_FD);
    connectAndSend(RING_MESSAGE, keep(MemoryFile.create("test", 4096)));
    connectAndSend(
        RING_MESSAGE, keep(MemoryFile.create("test", Ring.RECORDS + 3 * Ring.MIN_CAPACITY)));
    connectAndSend(RING_MESSAGE, descriptors.getLast()); // A socket, which has no seals.
    assertThat(b.accepted).isEmpty();
    assertThat(b.counter("shm.strays")).isEqualTo(5);
    connectAndSend(RING_MESSAGE, good);
    assertThat(b.accepted).hasSize(1);
  }

  @Test
  void anotherVersionIsNamed() throws Exception {
    ShmAddress newer = ShmAddress.local(a.random().nextLong());
    int listener = keep(UnixSocket.listen(newer.socketName(), 1));
    LinkEnd out = a.dial(newer.encode());
    new InheritedSocket(keep(UnixSocket.accept(listener)))
        .send(HexFormat.of().parseHex("52494e4702000000"));
    settle();
    assertThat(out.events).singleElement().asString().contains("version is 2 and ours is 1");
  }

  private static void bounce(SteppedHost host, LinkEnd end, int rounds, int lead) {
    host.takeOwnership();
    int sent = 0;
    while (sent < rounds || end.received.size() < rounds) {
      if (sent < Math.min(rounds, end.received.size() + lead)) {
        assertThat(end.send(sent++, 8)).isTrue();
      } else {
        if (host.driver.arm()) {
          host.epoll.await(SECONDS.toNanos(30));
          assertThat(host.wouldWake()).as("woken by a doorbell").isTrue();
        }
        host.step();
      }
    }
  }

  private LinkEnd connect() throws UnusableException {
    LinkEnd end = a.dial(b.driver.address());
    settle();
    return end;
  }

  private void settle() {
    int work;
    do {
      work = a.step() + b.step();
    } while (work > 0);
  }

  private static int fill(LinkEnd end) {
    int sent = 0;
    while (end.send(sent, 1000)) {
      sent++;
    }
    return sent;
  }

  private int call() throws UnusableException {
    return keep(UnixSocket.connect(ShmAddress.decode(b.driver.address()).socketName()));
  }

  private void connectAndSend(String hex, int file) throws UnusableException {
    message.bytes().copyFrom(bytes(hex));
    message.send(call(), 8, file);
    settle();
  }

  private int keep(int fd) {
    descriptors.add(fd);
    return fd;
  }

  private static MemorySegment bytes(String hex) {
    return MemorySegment.ofArray(HexFormat.of().parseHex(hex));
  }

  private static List<Long> numbers(int count) {
    return LongStream.range(0, count).boxed().toList();
  }
}
