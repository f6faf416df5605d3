package io.nm4j.integration.disni;

import com.ibm.disni.RdmaEndpoint;
import com.ibm.disni.RdmaEndpointGroup;
import com.ibm.disni.RdmaServerEndpoint;
import io.nm4j.disni.Disni;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.awaitility.Awaitility;

/** The endpoints, threads and processes of one test in the guest, closed in reverse order. */
final class Fixture implements AutoCloseable {
  static final Duration LIMIT = Duration.ofSeconds(60);
  static final InetAddress RXE0 = InetAddress.ofLiteral("192.0.2.1");
  static final InetAddress RXE1 = InetAddress.ofLiteral("192.0.2.2");

  private final Deque<AutoCloseable> open = new ArrayDeque<>();

  record Link<E>(E client, E server) {}

  /** A process, whose output goes to a file. */
  record Program(Process process, Path log) {
    String output() throws IOException {
      return Files.readString(log);
    }

    int exitStatus() throws Exception {
      if (!process.waitFor(4, TimeUnit.MINUTES)) {
        throw new AssertionError("still running, after this output: " + output());
      }
      return process.exitValue();
    }
  }

  Fixture() {
    Disni.install();
  }

  static <T> Future<T> inBackground(Callable<T> task) {
    FutureTask<T> future = new FutureTask<>(task);
    Thread.ofPlatform().daemon().start(future);
    return future;
  }

  /** Returns once the task waits to be notified. */
  static <T> Future<T> blockedInBackground(Callable<T> task) {
    FutureTask<T> future = new FutureTask<>(task);
    Thread thread = Thread.ofPlatform().daemon().start(future);
    Awaitility.await().atMost(LIMIT).until(() -> thread.getState() == Thread.State.WAITING);
    return future;
  }

  static <T> T result(Future<T> future) throws Exception {
    return future.get(LIMIT.toSeconds(), TimeUnit.SECONDS);
  }

  static InetSocketAddress addressOf(RdmaServerEndpoint<?> server) throws Exception {
    return (InetSocketAddress) server.getSrcAddr();
  }

  static <E extends RdmaEndpoint> RdmaServerEndpoint<E> listen(RdmaEndpointGroup<E> group)
      throws Exception {
    return group.createServerEndpoint().bind(new InetSocketAddress(RXE0, 0), 8);
  }

  /** Connects from one device to the other. */
  static <E extends RdmaEndpoint> Link<E> link(
      RdmaEndpointGroup<E> clients, RdmaEndpointGroup<E> servers) throws Exception {
    RdmaServerEndpoint<E> listener = listen(servers);
    Future<E> accepted = inBackground(listener::accept);
    E client = clients.createEndpoint();
    client.getIdPriv().bindAddr(new InetSocketAddress(RXE1, 0));
    client.connect(addressOf(listener), 10_000);
    return new Link<>(client, result(accepted));
  }

  <G extends RdmaEndpointGroup<?>> G own(G group) {
    open.push(group::close);
    return group;
  }

  void onClose(AutoCloseable action) {
    open.push(action);
  }

  Program start(String... command) throws IOException {
    Path folder = Files.createTempDirectory("disni");
    Path log = folder.resolve("output");
    Process process =
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    open.push(() -> process.destroyForcibly().waitFor());
    return new Program(process, log);
  }

  @Override
  public void close() throws Exception {
    if (!open.isEmpty()) {
      try (AutoCloseable _ = this) {
        open.pop().close();
      }
    }
  }
}
