package io.nm4j.benchmarks.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nm4j.cli.bench.BenchPlan;
import io.nm4j.cli.bench.JitMonitor;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.SynchronousQueue;
import java.util.function.Function;

/**
 * A long-lived process that runs rounds on request, and sleeps between them. Its arguments are a
 * directory and the words that name a {@link BenchmarkPeer}. It exchanges lines with the runner,
 * over the socket in that directory that is named for its rank:
 *
 * {@snippet lang=text :
 * worker                    runner
 * its address         -->
 *                     <--   the other worker's address
 * ready               -->
 *                     <--   run SIZE COUNT, or check SIZE
 * NANOS IS_COMPILING  -->
 * }
 */
public final class Worker {
  /** 0 for the leader and 1 for the other side, unless a launcher gives the rank. */
  public static final String RANK = "bench.rank";

  private final BlockingQueue<String> commands = new SynchronousQueue<>();
  private final PrintWriter runner;

  private Worker(SocketChannel socket) {
    runner = new PrintWriter(Channels.newOutputStream(socket), true, UTF_8);
    var reader = new BufferedReader(Channels.newReader(socket, UTF_8));
    Thread.ofPlatform().daemon().start(() -> listen(reader));
  }

  public static void main(String[] arguments) throws IOException, InterruptedException {
    Thread.currentThread()
        .setUncaughtExceptionHandler(
            (thread, failure) -> {
              System.getLogger("bench").log(System.Logger.Level.ERROR, thread.getName(), failure);
              System.exit(1);
            });
    String rank = Objects.requireNonNull(System.getProperty(RANK, System.getenv("PMI_RANK")));
    var worker =
        new Worker(SocketChannel.open(UnixDomainSocketAddress.of(Path.of(arguments[0], rank))));
    worker.run(List.of(arguments).subList(1, arguments.length), rank.equals("0"));
  }

  private void run(List<String> words, boolean leads) throws IOException, InterruptedException {
    String first = words.get(1);
    String second = words.get(2);
    switch (words.getFirst()) {
      case "nm4j" -> {
        var measure = BenchPlan.Measure.valueOf(second.toUpperCase(Locale.ROOT));
        var api = BenchPlan.Api.valueOf(words.get(3).toUpperCase(Locale.ROOT));
        serve(
            new Nm4jPeer(leads, first, measure, api, Integer.parseInt(words.get(4))), self -> self);
      }
      case "aeron" -> serve(new AeronPeer(leads, first.equals("latency"), second), self -> self);
      case "rsocket" ->
          serve(
              new RSocketPeer(leads, first.equals("nm4j"), second.equals("latency")), self -> self);
      case "load" ->
          serve(endpoint(first, leads), e -> new SteadyLoad(leads, e, Integer.parseInt(second)));
      case "reactive-load" ->
          serve(
              new Nm4jEndpoint(leads, first),
              e -> new ReactiveLoad(leads, e, Integer.parseInt(second)));
      case "idle" ->
          serve(endpoint(first, leads), e -> new AfterIdle(leads, e, Duration.parse(second)));
      default -> throw new IllegalArgumentException("there is no benchmark " + words);
    }
  }

  private static RoundTripEndpoint endpoint(String transport, boolean leads) {
    return transport.equals("aeron")
        ? new AeronPeer(leads, true, "1m")
        : new Nm4jEndpoint(leads, transport);
  }

  private <E extends Endpoint> void serve(E endpoint, Function<E, BenchmarkPeer> peerOn)
      throws IOException, InterruptedException {
    BenchmarkPeer peer = peerOn.apply(endpoint);
    var compiler = new JitMonitor();
    runner.println(endpoint.address());
    endpoint.connect(commands.take());
    runner.println("ready");
    while (true) {
      String[] command = commands.take().split(" ", -1);
      int size = Integer.parseInt(command[1]);
      double nanos = 0;
      if (command[0].equals("check")) {
        peer.check(size);
      } else {
        int count = Integer.parseInt(command[2]);
        peer.warmUp(size, count);
        nanos = peer.runRound(size, count);
      }
      runner.println(nanos + " " + compiler.isBusy());
    }
  }

  /** Exits when the runner does, even if the main thread is spinning for a peer that has gone. */
  private void listen(BufferedReader reader) {
    try {
      for (String line; (line = reader.readLine()) != null; ) {
        commands.put(line);
      }
      System.exit(0);
    } catch (IOException | InterruptedException e) {
      System.exit(1);
    }
  }
}
