package io.nm4j.ranks.schedule;

import io.nm4j.ranks.reduce.Tiles;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Runs a schedule among some of a world's ranks, which it numbers by their position in a list. */
final class Subgroup extends Schedule implements Round {
  private final int[] members;
  private final Schedule schedule;
  private @Nullable Round world;

  Subgroup(int[] members, Schedule schedule) {
    super(schedule.rank, schedule.size);
    this.members = members;
    this.schedule = schedule;
  }

  @Override
  public boolean advance(Round round) {
    world = round;
    return schedule.advance(this);
  }

  @Override
  public void send(int peer, MemorySegment data) {
    world().send(members[peer], data);
  }

  @Override
  public void receive(int peer, MemorySegment into) {
    world().receive(members[peer], into);
  }

  @Override
  public void receive(int peer, Destination into, int part) {
    world().receive(members[peer], into, part);
  }

  @Override
  public void copy(MemorySegment from, MemorySegment to) {
    world().copy(from, to);
  }

  @Override
  public MemorySegment scratch(long bytes, MemorySegment like) {
    return world().scratch(bytes, like);
  }

  @Override
  public Tiles tiles() {
    return world().tiles();
  }

  private Round world() {
    return Objects.requireNonNull(world);
  }
}
