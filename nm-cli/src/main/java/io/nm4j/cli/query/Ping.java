package io.nm4j.cli.query;

import io.nm4j.cli.report.Amounts;
import io.nm4j.cli.report.OutputFields;
import io.nm4j.udconnect.query.NodeInfo;
import java.io.IOException;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** A series of pings. It stops at the first failure, as the transport retries lost packets. */
public record Ping(int count, Duration interval) {
  private interface RoundTrip {
    Duration measure() throws IOException;
  }

  public OutputFields connected(StatusClient client, int size, PrintWriter text)
      throws IOException, InterruptedException {
    text.printf(
        "node %s over %s, %s each way%n", client.target(), client.driver(), Amounts.size(size));
    client.unusedDrivers().forEach((driver, why) -> text.printf("  not %s: %s%n", driver, why));
    // The first round trip loads classes at both ends, so it is not timed.
    var _ = client.echo(size);
    return new OutputFields()
        .with("driver", client.driver())
        .with("connected", true)
        .with("unusedDrivers", client.unusedDrivers())
        .with("size", size)
        .withAll(measure(() -> client.echo(size), text));
  }

  public OutputFields unconnected(StatusClient client, PrintWriter text)
      throws IOException, InterruptedException {
    NodeInfo info = client.portInfo();
    String port = info.device() + ":" + info.port();
    text.printf(
        "node %s over ibverbs, at its port %s, with no connection%n", client.target(), port);
    RoundTrip trip =
        () -> {
          long began = System.nanoTime();
          var _ = client.portInfo();
          return Duration.ofNanos(System.nanoTime() - began);
        };
    return new OutputFields()
        .with("driver", "ibverbs")
        .with("connected", false)
        .with("port", port)
        .withAll(measure(trip, text));
  }

  private OutputFields measure(RoundTrip trip, PrintWriter text)
      throws IOException, InterruptedException {
    List<Duration> times = new ArrayList<>();
    for (int number = 1; number <= count; number++) {
      if (number > 1) {
        Thread.sleep(interval);
      }
      times.add(trip.measure());
      text.printf("answer %d in %s%n", number, Amounts.time(times.getLast()));
      text.flush();
    }
    List<Duration> sorted = times.stream().sorted().toList();
    Duration median = sorted.get((count - 1) / 2).plus(sorted.get(count / 2)).dividedBy(2);
    text.printf(
        "round trip: least %s, median %s, most %s%n",
        Amounts.time(sorted.getFirst()), Amounts.time(median), Amounts.time(sorted.getLast()));
    return new OutputFields()
        .with("roundTripsNs", times.stream().map(Duration::toNanos).toList())
        .with("minNs", sorted.getFirst().toNanos())
        .with("medianNs", median.toNanos())
        .with("maxNs", sorted.getLast().toNanos());
  }
}
