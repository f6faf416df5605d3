package io.nm4j.benchmarks.host;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.BufferedReader;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.jspecify.annotations.Nullable;

/** The runner's end of the Unix socket to one worker. The worker sends the first line. */
final class WorkerSocket implements AutoCloseable {
  private final ServerSocketChannel listener =
      ServerSocketChannel.open(StandardProtocolFamily.UNIX);
  private final BlockingQueue<String> lines = new LinkedBlockingQueue<>();
  private final Thread reader;
  private volatile @Nullable SocketChannel socket;

  WorkerSocket(Path path) throws IOException {
    listener.bind(UnixDomainSocketAddress.of(path));
    reader = Thread.ofPlatform().daemon().start(this::listen);
  }

  void send(String line) throws IOException {
    Objects.requireNonNull(socket).write(ByteBuffer.wrap((line + "\n").getBytes(UTF_8)));
  }

  /** The worker's next line, or null if there is none in time. */
  @Nullable String receive(Duration timeout) throws InterruptedException {
    return lines.poll(timeout.toNanos(), NANOSECONDS);
  }

  /** Closes the socket, which makes the worker exit. */
  @Override
  public void close() {
    reader.interrupt();
  }

  private void listen() {
    try (listener;
        SocketChannel accepted = listener.accept()) {
      socket = accepted;
      var text = new BufferedReader(Channels.newReader(accepted, UTF_8));
      for (String line; (line = text.readLine()) != null; ) {
        lines.add(line);
      }
    } catch (IOException closedOrLost) {
      // Whoever waits for a line sees that the process has ended.
    }
  }
}
