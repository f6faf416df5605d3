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

/**
 * A long-lived process that plays rounds on command, and sleeps between them. Its arguments are a
 * directory and the words that name a {@link BenchmarkPeer}. It talks to the runner in lines, over
 * the socket in that directory that is named for its rank:
 *
 * {@snippet lang=text :
 * side                      runner
 * its address         -->
 *                     <--   the other side's address
 * ready               -->
 *                     <--   play SIZE COUNT, or check SIZE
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
    worker.serve(peer(List.of(arguments).subList(1, arguments.length), rank.equals("0")));
  }

  private static BenchmarkPeer peer(List<String> words, boolean leads) {
    return switch (words.getFirst()) {
      case "nm4j" ->
          new Nm4jPeer(
              leads,
              words.get(1),
              BenchPlan.Measure.valueOf(words.get(2).toUpperCase(Locale.ROOT)),
              BenchPlan.Api.valueOf(words.get(3).toUpperCase(Locale.ROOT)),
              Integer.parseInt(words.get(4)));
      case "aeron" -> new AeronPeer(leads, words.get(1).equals("latency"), words.get(2));
      case "rsocket" ->
          new RSocketPeer(leads, words.get(1).equals("nm4j"), words.get(2).equals("latency"));
      case "load" -> new SteadyLoad(leads, endpoint(words, leads), Integer.parseInt(words.get(2)));
      case "reactive-load" -> new ReactiveLoad(leads, words.get(1), Integer.parseInt(words.get(2)));
      case "idle" -> new AfterIdle(leads, endpoint(words, leads), Duration.parse(words.get(2)));
      default -> throw new IllegalArgumentException("there is no player " + words);
    };
  }

  private static RoundTripEndpoint endpoint(List<String> words, boolean leads) {
    return words.get(1).equals("aeron")
        ? new AeronPeer(leads, true, "1m")
        : new Nm4jEndpoint(leads, words.get(1));
  }

  private void serve(BenchmarkPeer peer) throws IOException, InterruptedException {
    var compiler = new JitMonitor();
    runner.println(peer.address());
    peer.connect(commands.take());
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

  /** Ends the process with the runner, even while the player spins for a peer that has gone. */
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
