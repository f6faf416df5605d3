package io.nm4j.cli;

import io.nm4j.cli.query.StatusClient;
import io.nm4j.cli.query.StatusJson;
import io.nm4j.cli.query.StatusText;
import io.nm4j.cli.report.OutputFields;
import io.nm4j.core.spi.JobStatus;
import io.nm4j.status.Status;
import io.nm4j.status.StatusQuery;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "stat",
    description = {
      "Shows a running node's counters, and which tag is stalled on whom.",
      "The status is 0 if the node answered, stalls or not, and otherwise 1."
    },
    footer =
        "%nExamples:%n  nm4j stat - < node.url%n  NM4J_SECRET=$secret nm4j stat --json nm4j://orders:7000")
final class StatCommand extends Subcommand {

  @Option(
      names = "--gates",
      paramLabel = "N",
      description = "The most gates to list: the stalled, then the busiest. Default: 20.")
  int gates = 20;

  @Option(
      names = "--peer",
      paramLabel = "ID",
      description = "Only the gates to peers whose id starts so, each with all its counters.")
  String peer = "";

  @Mixin TargetOptions target = new TargetOptions();

  @Override
  public Integer call() throws InterruptedException {
    StatusQuery query;
    try {
      query = new StatusQuery(gates, peer.strip().toLowerCase(Locale.ROOT));
    } catch (IllegalArgumentException e) {
      throw usageError(e.getMessage());
    }
    return target.run(
        this, target.unconnected ? StatCommand::port : (client, text) -> node(client, query, text));
  }

  private static OutputFields node(StatusClient client, StatusQuery query, PrintWriter text)
      throws IOException {
    Status status = client.status(query);
    new StatusText(text, client.target(), status.job()).print(status, query, client.driver());
    return new OutputFields()
        .with("driver", client.driver())
        .with("connected", true)
        .withAll(StatusJson.of(status));
  }

  private static OutputFields port(StatusClient client, PrintWriter text) throws IOException {
    Status.Port port = new Status.Port(client.portInfo(), client.portCounters());
    text.printf("node %s, asked over ibverbs with no connection%n", client.target());
    new StatusText(text, client.target(), JobStatus.NONE).print(port);
    return new OutputFields()
        .with("driver", "ibverbs")
        .with("connected", false)
        .with("ports", List.of(StatusJson.of(port)));
  }
}
