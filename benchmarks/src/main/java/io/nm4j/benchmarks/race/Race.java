package io.nm4j.benchmarks.race;

import io.nm4j.benchmarks.model.Measurement;
import io.nm4j.benchmarks.model.Placement;
import io.nm4j.benchmarks.model.Run;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;

/**
 * A row whose contenders take turns, each round between two readings of the floor.
 *
 * @param rounds how many to keep of each contender, at each size and in each placement
 * @param fixedCount the count of every round, or 0 to fit it to the time of a round
 * @param placed false if the cores are idle during a round, so that the floor says nothing of it
 */
record Race(
    String name,
    Quantity quantity,
    List<Integer> sizes,
    List<Contender> contenders,
    int rounds,
    int fixedCount,
    boolean placed)
    implements Row {

  /** A round takes from half of this to all of it. */
  private static final Duration ROUND = Duration.ofMillis(160);

  /** Short, so that the start and the end of a round are compiled too. */
  private static final Duration WARM_UP_ROUND = Duration.ofMillis(20);

  private static final int WARM_UP_ROUNDS_IN_A_FIXED_ONE = 16;
  private static final Duration LONGEST_WARM_UP = Duration.ofSeconds(10);

  /** Gives the compiler the cores, and lets the threads fall asleep as between real rounds. */
  private static final Duration BREATH = Duration.ofMillis(8);

  private static final Duration WAIT_FOR_CORES_TO_MOVE = Duration.ofMillis(30);

  /** The time allowed, as a multiple of what the rounds of one placement take. */
  private static final double MOST_TIME = 2.5;

  @Override
  public void measure(Run run, Host host, Floor floor) throws IOException, InterruptedException {
    var turns = new Turns<Lane>(rounds);
    try {
      for (Contender contender : contenders) {
        try {
          warmUp(run, host, contender).forEach(turns::add);
        } catch (IOException e) {
          drop(run, turns, contender, e);
        }
      }
      race(run, floor, turns);
      for (Lane lane : turns.all()) {
        try {
          lane.contender().check(lane.size());
        } catch (IOException e) {
          run.missing(
              lane.contender().name() + " in " + name,
              "its payloads failed the check: " + e.getMessage());
        }
      }
    } finally {
      contenders.forEach(Contender::close);
    }
  }

  private List<Lane> warmUp(Run run, Host host, Contender contender)
      throws IOException, InterruptedException {
    long begun = System.nanoTime();
    contender.start(host);
    List<Lane> lanes = sizes.stream().map(size -> new Lane(contender, size, fixedCount)).toList();
    if (run.isSmokeTest()) {
      return lanes;
    }
    long deadline = System.nanoTime() + LONGEST_WARM_UP.toNanos();
    do {
      for (Lane lane : lanes) {
        if (placed && fixedCount > 0) {
          var _ = contender.play(lane.size(), fixedCount / WARM_UP_ROUNDS_IN_A_FIXED_ONE);
        } else {
          var _ = lane.play(WARM_UP_ROUND);
        }
        Thread.sleep(BREATH);
      }
    } while (contender.isWarmingUp() && System.nanoTime() - deadline < 0);
    run.progress(
        String.format(
            Locale.ROOT,
            "%s: %s is warm after %.1f s",
            name,
            contender.name(),
            (System.nanoTime() - begun) / 1e9));
    return lanes;
  }

  private void race(Run run, Floor floor, Turns<Lane> turns)
      throws IOException, InterruptedException {
    long start = System.nanoTime();
    for (Lane lane : turns.all()) {
      round(run, floor, turns, lane, read(floor));
    }
    double forOnePlacement = (double) rounds * (System.nanoTime() - start);
    while (!run.isSmokeTest() && !(placed && turns.hasBothPlacements())) {
      double used = (System.nanoTime() - start) / forOnePlacement;
      if (used > MOST_TIME || (turns.hasAllThatAppeared() && (!placed || used > MOST_TIME / 2))) {
        return;
      }
      double before = read(floor);
      Lane lane = turns.next(Placement.of(before, before));
      if (lane != null) {
        round(run, floor, turns, lane, before);
      } else {
        Thread.sleep(WAIT_FOR_CORES_TO_MOVE);
      }
    }
  }

  private void round(Run run, Floor floor, Turns<Lane> turns, Lane lane, double before)
      throws IOException, InterruptedException {
    if (!turns.all().contains(lane)) {
      return;
    }
    double nanos;
    try {
      nanos = run.isSmokeTest() ? lane.playBriefly() : lane.play(ROUND);
    } catch (IOException e) {
      drop(run, turns, lane.contender(), e);
      return;
    }
    double value = quantity.of(nanos, lane.size());
    var result =
        new Measurement(
            name,
            lane.contender().name(),
            lane.size(),
            value,
            quantity.unit(),
            before,
            read(floor),
            false);
    turns.played(lane, result.placement());
    run.record(result);
  }

  private double read(Floor floor) throws IOException, InterruptedException {
    return placed ? floor.read() : 0;
  }

  private void drop(Run run, Turns<Lane> turns, Contender contender, IOException why) {
    turns.removeIf(lane -> lane.contender() == contender);
    contender.close();
    run.missing(contender.name() + " in " + name, String.valueOf(why.getMessage()));
  }
}
