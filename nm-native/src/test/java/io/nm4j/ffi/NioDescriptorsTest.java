package io.nm4j.ffi;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
class NioDescriptorsTest {
  @Test
  void eachSocketOfABurstIsFoundInAnyOrderWhileOthersClose() throws IOException {
    List<SocketChannel> sockets = new ArrayList<>();
    try (ServerSocketChannel server = ServerSocketChannel.open()) {
      server.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      for (int i = 0; i < 100; i++) {
        sockets.add(SocketChannel.open(server.getLocalAddress()));
        sockets.add(server.accept());
      }
      Collections.shuffle(sockets, new Random(1));

      for (SocketChannel socket : sockets) {
        Path link = Path.of("/proc/self/fd/" + NioDescriptors.closeOnExec(socket));
        Path inode = Files.readSymbolicLink(link);
        assertThat(inode.toString()).startsWith("socket:");
        socket.close();
        assertThat(inode).isNotEqualTo(target(link));
      }
    } finally {
      for (SocketChannel socket : sockets) {
        socket.close();
      }
    }
  }

  /** Null if the number is free. Another thread of the JVM may have taken it. */
  private static Path target(Path link) throws IOException {
    try {
      return Files.readSymbolicLink(link);
    } catch (NoSuchFileException free) {
      return null;
    }
  }
}
