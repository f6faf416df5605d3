package io.nm4j.benchmarks.side;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nm4j.cli.bench.CompilerWatch;
import io.nm4j.cli.bench.Plan;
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
 * directory and the words that name a {@link Player}. It talks to the runner in lines, over the
 * socket in that directory that is named for its rank:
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
public final class Side {
  /** 0 for the leader and 1 for the other side, unless a launcher gives the rank. */
  public static final String RANK = "bench.rank";

  private final BlockingQueue<String> commands = new SynchronousQueue<>();
  private final PrintWriter runner;

  private Side(SocketChannel socket) {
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
    var side =
        new Side(SocketChannel.open(UnixDomainSocketAddress.of(Path.of(arguments[0], rank))));
    side.serve(player(List.of(arguments).subList(1, arguments.length), rank.equals("0")));
  }

  private static Player player(List<String> words, boolean leads) {
    return switch (words.getFirst()) {
      case "nm4j" ->
          new Nm4jPlayer(
              leads,
              words.get(1),
              Plan.Measure.valueOf(words.get(2).toUpperCase(Locale.ROOT)),
              Plan.Api.valueOf(words.get(3).toUpperCase(Locale.ROOT)),
              Integer.parseInt(words.get(4)));
      case "aeron" -> new AeronPlayer(leads, words.get(1).equals("latency"), words.get(2));
      case "rsocket" ->
          new RSocketPlayer(leads, words.get(1).equals("nm4j"), words.get(2).equals("latency"));
      case "load" -> new SteadyLoad(leads, rally(words, leads), Integer.parseInt(words.get(2)));
      case "reactive-load" -> new ReactiveLoad(leads, words.get(1), Integer.parseInt(words.get(2)));
      case "idle" -> new AfterIdle(leads, rally(words, leads), Duration.parse(words.get(2)));
      default -> throw new IllegalArgumentException("there is no player " + words);
    };
  }

  private static Rally rally(List<String> words, boolean leads) {
    return words.get(1).equals("aeron")
        ? new AeronPlayer(leads, true, "1m")
        : new Nm4jRally(leads, words.get(1));
  }

  private void serve(Player player) throws IOException, InterruptedException {
    var compiler = new CompilerWatch();
    runner.println(player.address());
    player.connect(commands.take());
    runner.println("ready");
    while (true) {
      String[] command = commands.take().split(" ", -1);
      int size = Integer.parseInt(command[1]);
      double nanos = 0;
      if (command[0].equals("check")) {
        player.check(size);
      } else {
        int count = Integer.parseInt(command[2]);
        player.leadIn(size, count);
        nanos = player.play(size, count);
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
