package io.nm4j.cli.launch;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.NodeConfig;
import io.nm4j.ranks.launcher.Launcher;
import io.nm4j.ranks.launcher.Launchers;
import io.nm4j.ranks.launcher.PmiLine;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PmiServerTest {
  @Test
  void straysAreClosedAndKeepNoRankOut(@TempDir Path directory) throws IOException {
    Path path = directory.resolve("pmi");
    PmiServer server = new PmiServer(new PmiStore(1), path, 16);
    call(path, "").close();
    try (SocketChannel silent = call(path, "")) {
      for (String words :
          List.of("GET / HTTP/1.0\n", "cmd=init rank=1\n", "x".repeat(PmiLine.LIMIT + 1))) {
        try (SocketChannel stray = call(path, words)) {
          assertThat(isHungUp(stray)).isTrue();
        }
      }

      var environment = Map.of(Launchers.SOCKET, path.toString(), "PMI_RANK", "0", "PMI_SIZE", "1");
      try (Launcher rank =
          Launchers.connect(environment, Duration.ofMinutes(2), NodeConfig.defaults())) {
        rank.put("url", "mine");
        rank.fence();
        assertThat(rank.get(0, "url")).isEqualTo("mine");
      }
      server.close();
      assertThat(isHungUp(silent)).isTrue();
    } finally {
      server.close();
    }
  }

  private static SocketChannel call(Path path, String words) throws IOException {
    SocketChannel socket = SocketChannel.open(UnixDomainSocketAddress.of(path));
    socket.write(US_ASCII.encode(words));
    return socket;
  }

  private static boolean isHungUp(SocketChannel socket) {
    try {
      return socket.read(ByteBuffer.allocate(1)) < 0;
    } catch (IOException reset) {
      return !Thread.currentThread().isInterrupted();
    }
  }
}
