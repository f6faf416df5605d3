package io.nm4j.cli.query;

import io.nm4j.cli.report.OutputFields;
import io.nm4j.core.spi.RailStatus;
import io.nm4j.status.Status;
import java.util.HexFormat;

/** A node's status as JSON. Tags and masks are strings, as many parsers round 64-bit numbers. */
public final class StatusJson {
  private StatusJson() {}

  public static OutputFields of(Status status) {
    return new OutputFields()
        .with("pid", status.pid())
        .with(
            "job",
            status.job().size() == 0
                ? null
                : new OutputFields()
                    .with("rank", status.job().rank())
                    .with("size", status.job().size())
                    .with("ranks", status.job().ranks())
                    .with("waits", status.job().waits()))
        .with("watchedNs", status.watchedNanos())
        .with("unusedDrivers", status.unusedDrivers())
        .with("counters", status.counters())
        .with("ports", status.ports().stream().map(StatusJson::of).toList())
        .with("gateCount", status.matchedGates())
        .with("stalledGateCount", status.stalledGates())
        .with("gates", status.gates().stream().map(StatusJson::gate).toList())
        .withAll(receives(status.receives()));
  }

  public static OutputFields of(Status.Port port) {
    return new OutputFields()
        .with("device", port.info().device())
        .with("port", port.info().port())
        .with("guid", HexFormat.of().toHexDigits(port.info().guid()))
        .with("connections", port.info().connections())
        .with("connectionLimit", port.info().peerLimit())
        .with("registeredBytes", port.info().registeredBytes())
        .with("counters", port.counters());
  }

  private static OutputFields gate(Status.Gate gate) {
    return new OutputFields()
        .with("peer", gate.peer())
        .with("driver", gate.driver())
        .with("ended", gate.ended().isEmpty() ? null : gate.ended())
        .with("unusedDrivers", gate.unusedDrivers())
        .with("counters", gate.counters())
        .with("rails", gate.rails().stream().map(StatusJson::rail).toList())
        .with("sentWhileWatched", gate.sentLately())
        .with("receivedWhileWatched", gate.receivedLately())
        .with("stallCount", gate.stalls().total())
        .with("stalls", gate.stalls().first().stream().map(StatusJson::stall).toList())
        .withAll(receives(gate.receives()));
  }

  private static OutputFields rail(RailStatus rail) {
    return new OutputFields()
        .with("driver", rail.driver())
        .with("local", rail.localAddress())
        .with("remote", rail.remoteAddress())
        .with("state", rail.state())
        .with("bytesSent", rail.bytesSent())
        .with("bytesReceived", rail.bytesReceived())
        .with("bytesPerSecond", rail.bytesPerSecond());
  }

  private static OutputFields stall(Status.Stall stall) {
    return new OutputFields()
        .with("reason", stall.reason())
        .with("on", stall.reason().isOnPeer() ? "peer" : "node")
        .with("space", stall.space())
        .with("tag", Long.toString(stall.tag()))
        .with("count", stall.count())
        .with("bytes", stall.bytes());
  }

  private static OutputFields receives(Status.Some<Status.Receive> receives) {
    return new OutputFields()
        .with("receiveCount", receives.total())
        .with("receives", receives.first().stream().map(StatusJson::receive).toList());
  }

  private static OutputFields receive(Status.Receive receive) {
    return new OutputFields()
        .with("space", receive.space())
        .with("tag", Long.toString(receive.tag()))
        .with("mask", Long.toString(receive.mask()))
        .with("demand", receive.demand())
        .with("count", receive.count());
  }
}
