package io.nm4j.ffi;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class UnixSocketTest {
  private static final int F_GETFD = 1;
  private static final int FD_CLOEXEC = 1;

  private final String name = "nm4j-test-" + UUID.randomUUID();
  private final int listener = UnixSocket.listen(name, 1);
  private final int client = UnixSocket.connect(name);
  private final int server = UnixSocket.accept(listener);
  private final UnixMessage message = new UnixMessage(8);

  @AfterEach
  void close() {
    Fd.close(server);
    Fd.close(client);
    Fd.close(listener);
  }

  @Test
  void aPassedMemoryFileIsTheSameMemory() {
    int file = MemoryFile.create("test", 4096);
    assertThat(message.send(client, 8, file)).isEqualTo(8);
    assertThat(message.receive(server)).isEqualTo(8);
    int passed = message.fd();
    Mapping mine = Mapping.shared(file, 4096);
    Mapping theirs = Mapping.shared(passed, MemoryFile.sealedSize(passed));
    Native.MEMORY.set(JAVA_LONG, mine.address() + 4088, 42);

    assertThat(Native.MEMORY.get(JAVA_LONG, theirs.address() + 4088)).isEqualTo(42);
    assertThat(new int[] {listener, client, server, file, passed})
        .satisfies(
            fds -> {
              for (int fd : fds) {
                assertThat(Fd.FCNTL.check(fd, F_GETFD, 0, 0)).isEqualTo(FD_CLOEXEC);
              }
            });
    assertThat(message.receive(server)).isEqualTo(Fd.WOULD_BLOCK);
    assertThat(message.fd()).isEqualTo(UnixMessage.NO_FD);
    mine.unmap();
    theirs.unmap();
    Fd.close(file);
    Fd.close(passed);
  }

  @Test
  void aDescriptorOfAnotherKindIsNotSealedMemory() {
    assertThatThrownBy(() -> MemoryFile.sealedSize(client)).hasMessageContaining("sealed");
  }

  @Test
  void anOversizedMessageShowsItsWholeLength() {
    new InheritedSocket(client).send(new byte[100]);
    assertThat(message.receive(server)).isEqualTo(100);
  }

  @Test
  void anInheritedSocketTellsSilenceFromBytes() {
    var socket = new InheritedSocket(server);
    byte[] got = new byte[3];
    assertThat(socket.receive(got, 1)).isZero();
    new InheritedSocket(client).send(new byte[] {1, 2});
    assertThat(socket.receive(got, 60_000)).isEqualTo(2);
    assertThat(got).containsExactly(1, 2, 0);
  }

  @Test
  void aClosedPeerIsAHangUpInBothDirections() {
    Fd.close(UnixSocket.connect(name));
    int orphan = UnixSocket.accept(listener);
    assertThat(message.receive(orphan)).isEqualTo(UnixMessage.HUNG_UP);
    assertThat(message.send(orphan, 1, UnixMessage.NO_FD)).isEqualTo(UnixMessage.HUNG_UP);
    Fd.close(orphan);
  }
}
