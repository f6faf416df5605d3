package io.nm4j.ranks;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.GateClosedException;
import io.nm4j.PeerLostException;
import io.nm4j.bridge.NodeAccess;
import io.nm4j.ranks.CollectiveCall.Kind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * One seeded run of a job. Each rank works through the calls of its worlds at its own pace, while
 * some cancel, disagree, leave or die. Every call of a living rank must then end once: with the
 * right result, or with an error that has a cause.
 */
final class JobScenario {
  private static final Duration UNTIL_ALL_END = Duration.ofSeconds(30);
  private static final CollectiveCall OTHER_CALL = new CollectiveCall(Kind.SCAN, 0, 0, 24);

  /** One position in a world's order of calls. */
  private static final class Step {
    final CollectiveCall call;

    /** The member that makes another call in its place, or -1. */
    final int dissenter;

    final Map<Integer, CallOutcome> outcomes = new HashMap<>();

    /** The worlds that it makes if it is a split, by color. */
    final Map<Integer, Group> children = new HashMap<>();

    Step(CollectiveCall call, int dissenter) {
      this.call = call;
      this.dissenter = dissenter;
    }
  }

  /** One world, as all its members see it. */
  private static final class Group {
    final List<Integer> jobRanks;

    /** Null for a member whose split has not succeeded. */
    final World[] worlds;

    final int[] nextStep;
    final BitSet closed = new BitSet();
    final List<Step> steps = new ArrayList<>();

    Group(List<Integer> jobRanks) {
      this.jobRanks = jobRanks;
      worlds = new World[jobRanks.size()];
      nextStep = new int[jobRanks.size()];
    }
  }

  private final SplittableRandom random;
  private final SimulatedJob job;
  private final List<Group> groups = new ArrayList<>();
  private final List<CallOutcome> outcomes = new ArrayList<>();
  private final List<String> violations = new ArrayList<>();
  private final BitSet dead = new BitSet();
  private final BitSet left = new BitSet();
  private final boolean faults;

  JobScenario(long seed) {
    random = new SplittableRandom(seed);
    faults = random.nextInt(4) > 0;
    job = new SimulatedJob(random.split(), random.nextInt(2, 8), this::anySettings);
    groups.add(new Group(IntStream.range(0, job.worlds.size()).boxed().toList()));
    job.worlds.toArray(groups.getFirst().worlds);
  }

  /** Runs and checks it. Returns a summary, which is the same for every run of a seed. */
  String run() {
    for (int moves = random.nextInt(20, 120); moves > 0; moves--) {
      move();
      int gap = random.nextInt(32);
      job.network.run(Duration.ofNanos(random.nextLong(gap < 31 ? 50_000 : 500_000_000)));
    }
    do {
      job.network.run(UNTIL_ALL_END);
    } while (makeRemainingCalls());
    groups.forEach(group -> group.steps.forEach(step -> check(group, step)));
    assertThat(violations).isEmpty();

    job.worlds.forEach(SimulatedJob::close);
    job.network.run(UNTIL_ALL_END);
    for (World world : job.worlds) {
      boolean closed = NodeAccess.get().wholeEngine(world.node()).closed().isDone();
      assertThat(closed || dead.get(world.rank())).as("%s has closed", world).isTrue();
    }
    long succeeded = outcomes.stream().filter(CallOutcome::succeeded).count();
    return "%d of %d calls succeeded".formatted(succeeded, outcomes.size());
  }

  private Map<String, String> anySettings() {
    return Map.of(
        "peer.timeout",
        "2s",
        "node.budget",
        pick(List.of("256k", "64m")),
        "tag.window",
        pick(List.of("32k", "512k")),
        "gate.budget",
        pick(List.of("32k", "128k", "4m")));
  }

  private void move() {
    Group group = random.nextBoolean() ? groups.getLast() : pick(groups);
    int member = random.nextInt(group.worlds.length);
    int jobRank = group.jobRanks.get(member);
    switch (random.nextInt(faults ? 0 : 8, 150)) {
      case 0 -> {
        dead.set(jobRank);
        job.network.kill(jobRank);
      }
      case 1, 2 -> close(group, member);
      case 3, 4, 5, 6, 7 ->
          outcomes.reversed().stream()
              .filter(CallOutcome::isPending)
              .skip(random.nextInt(4))
              .findFirst()
              .ifPresent(CallOutcome::cancel);
      default -> {
        for (int i = random.nextInt(3); i >= 0; i--) {
          advance(group, random.nextInt(group.worlds.length));
        }
      }
    }
  }

  private void close(Group group, int member) {
    if (group.worlds[member] != null) {
      group.closed.set(member);
      if (group.equals(groups.getFirst())) {
        left.set(member);
      }
      SimulatedJob.close(group.worlds[member]);
    }
  }

  private boolean canCall(Group group, int member) {
    int jobRank = group.jobRanks.get(member);
    return group.worlds[member] != null
        && !group.closed.get(member)
        && !dead.get(jobRank)
        && !left.get(jobRank);
  }

  /** Has a member make its next call. The first to reach a position decides the call there. */
  private void advance(Group group, int member) {
    if (!canCall(group, member)) {
      return;
    }
    int size = group.worlds.length;
    if (group.nextStep[member] == group.steps.size()) {
      CollectiveCall call = CollectiveCall.choose(random::nextInt, size);
      // A sendReceive has no position among the collectives, so nothing can take its place.
      boolean dissent = faults && call.kind() != Kind.SEND_RECEIVE && random.nextInt(16) == 0;
      group.steps.add(new Step(call, dissent ? random.nextInt(size) : -1));
    }
    Step step = group.steps.get(group.nextStep[member]++);
    CallOutcome outcome = new CallOutcome();
    outcome.onEnd = () -> ended(group, step, member, outcome);
    step.outcomes.put(member, outcome);
    outcomes.add(outcome);
    (member == step.dissenter ? OTHER_CALL : step.call).on(group.worlds[member]).subscribe(outcome);
  }

  private void ended(Group group, Step step, int member, CallOutcome outcome) {
    boolean early = outcome.succeeded() && step.outcomes.size() < group.worlds.length;
    if (early && step.call.kind() == Kind.BARRIER && member != step.dissenter) {
      violations.add("a barrier completed before every rank had started it");
    }
    if (outcome.value instanceof World world) {
      List<Integer> members = step.call.members(step.call.color(member), group.worlds.length);
      Group child =
          step.children.computeIfAbsent(
              step.call.color(member),
              _ -> {
                groups.add(new Group(members.stream().map(group.jobRanks::get).toList()));
                return groups.getLast();
              });
      child.worlds[members.indexOf(member)] = world;
    }
    if (group.nextStep[member] < group.steps.size() && random.nextInt(4) == 0) {
      advance(group, member);
    }
  }

  private boolean makeRemainingCalls() {
    int before = outcomes.size();
    for (Group group : List.copyOf(groups)) {
      for (int member = 0; member < group.worlds.length; member++) {
        while (canCall(group, member) && group.nextStep[member] < group.steps.size()) {
          advance(group, member);
        }
      }
    }
    return outcomes.size() > before;
  }

  private void check(Group group, Step step) {
    int size = group.worlds.length;
    boolean someoneDied = group.jobRanks.stream().anyMatch(dead::get);
    boolean someoneLeft = group.jobRanks.stream().anyMatch(left::get);
    boolean someoneAbsent = IntStream.range(0, size).anyMatch(member -> !canCall(group, member));
    boolean disturbed =
        step.dissenter >= 0 || step.outcomes.values().stream().anyMatch(o -> o.cancelled);
    step.outcomes.forEach(
        (member, outcome) -> {
          String call = "%s on rank %d of %s".formatted(step.call, member, group.jobRanks);
          if (outcome.endings.size() > 1) {
            violations.add(call + " ended twice");
          } else if (outcome.isPending() && !dead.get(group.jobRanks.get(member))) {
            violations.add(call + " never ended");
          } else if (outcome.succeeded()) {
            (member == step.dissenter ? OTHER_CALL : step.call).check(member, size, outcome.value);
          }
          boolean explained =
              switch (outcome.error()) {
                case null -> true;
                // A node that has closed cannot be told from a dead one, if it was never connected.
                case PeerLostException _ -> someoneDied || someoneLeft;
                case GateClosedException _ -> someoneAbsent;
                case CollectiveException _ -> disturbed;
                default -> false;
              };
          if (!explained) {
            violations.add(call + " failed with no cause: " + outcome.error());
          }
        });
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
