package io.nm4j.benchmarks.side;

/** The tail of round trips that a thread of the caller's makes by a {@link Timetable}. */
record SteadyLoad(boolean leads, Rally rally, int perSecond) implements Player {
  @Override
  public String address() {
    return rally.address();
  }

  @Override
  public void connect(String address) {
    rally.connect(address);
  }

  @Override
  public double play(int size, int count) {
    var timetable = new Timetable(perSecond);
    for (int i = 0; i < count; i++) {
      rally.roundTrip(size);
      if (leads) {
        timetable.answered();
      }
    }
    return timetable.tail();
  }
}
