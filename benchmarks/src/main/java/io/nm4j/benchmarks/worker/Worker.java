package io.nm4j.benchmarks.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nm4j.cli.bench.JitMonitor;
import io.nm4j.ranks.World;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.SynchronousQueue;
import java.util.function.Function;

/**
 * A long-lived process that runs rounds on request, and sleeps between them. Its arguments are a
 * directory and the words that name an {@link Endpoint}. It exchanges lines with the runner, over
 * the socket in that directory that is named for its rank:
 *
 * {@snippet lang=text :
 * worker                    runner
 * its address         -->
 *                     <--   the other worker's address
 * ready               -->
 *                     <--   run SIZE COUNT WORKLOAD, or check SIZE 0 WORKLOAD
 * NANOS IS_COMPILING  -->
 * }
 */
public final class Worker {
  /** 0 for the leader and 1 for the other side, unless a launcher gives the rank. */
  public static final String RANK = "bench.rank";

  /** The workload of an nm4j worker that makes every kind of call. */
  public static final String MIXED = "mixed";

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
    switch (words.getFirst()) {
      case "nm4j" -> {
        var endpoint = new Nm4jEndpoint(leads, words.get(1), Integer.parseInt(words.get(2)), null);
        serve(endpoint, endpoint::workload);
      }
      case "ranks" -> {
        var endpoint = new Nm4jEndpoint(leads, "shm", 0, World.join());
        serve(endpoint, endpoint::workload);
      }
      case "aeron" -> {
        var aeron = new AeronPeer(leads, words.get(1).equals("latency"), words.get(2));
        serve(
            aeron,
            workload ->
                workload.getFirst().equals("load")
                    ? new SteadyLoad(leads, aeron, Integer.parseInt(workload.get(1)))
                    : aeron);
      }
      case "netty-tls" -> {
        var netty = new NettyTlsPeer(leads);
        serve(netty, _ -> netty);
      }
      case "netty-echo" -> {
        var echo = new NettyEchoPeer(leads, NettyTransport.named(words.get(1)));
        serve(echo, _ -> echo);
      }
      case "grpc" -> {
        var grpc =
            new GrpcPeer(leads, NettyTransport.named(words.get(1)), words.get(2).equals("direct"));
        serve(grpc, workload -> grpc.workload(workload.getFirst()));
      }
      case "rsocket" -> {
        var rsocket =
            new RSocketPeer(leads, words.get(1).equals("nm4j"), words.get(2).equals("latency"));
        serve(rsocket, _ -> rsocket);
      }
      default -> throw new IllegalArgumentException("there is no benchmark " + words);
    }
  }

  private void serve(Endpoint endpoint, Function<List<String>, BenchmarkPeer> workloads)
      throws IOException, InterruptedException {
    var peers = new HashMap<List<String>, BenchmarkPeer>();
    var compiler = new JitMonitor();
    runner.println(endpoint.address());
    endpoint.connect(commands.take());
    runner.println("ready");
    while (true) {
      String[] command = commands.take().split(" ", -1);
      BenchmarkPeer peer =
          peers.computeIfAbsent(List.of(command).subList(3, command.length), workloads);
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
