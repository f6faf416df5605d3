package io.nm4j.cli.bench;

import io.nm4j.core.setting.Units;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;

/**
 * What to measure, and how to print it.
 *
 * @param size the size of a message, or of the largest in a sweep
 */
public record BenchPlan(
    Measure measure, Api api, long size, Duration time, boolean json, boolean sweep) {
  public static final long DEFAULT_SWEEP_END = 1 << 20;
  private static final long MAX_SIZE = 256 << 20;

  /** What is measured. Rate and bandwidth run the same stream, with different default sizes. */
  public enum Measure {
    LATENCY,
    RATE,
    BANDWIDTH;

    public int defaultSize() {
      return switch (this) {
        case LATENCY -> 8;
        case RATE -> 64;
        case BANDWIDTH -> 1 << 20;
      };
    }
  }

  /** The calls that carry the messages. */
  public enum Api {
    DECODER,
    MESSAGE,
    BLOCK,
    ALLREDUCE,
    SEGMENT,
    BUFFER
  }

  public BenchPlan {
    if (size > MAX_SIZE) {
      throw new IllegalArgumentException(
          "--size is %s; the limit is %s"
              .formatted(Units.formatSize(size), Units.formatSize(MAX_SIZE)));
    }
    if (api == Api.ALLREDUCE && (measure != Measure.LATENCY || size % Long.BYTES != 0)) {
      throw new IllegalArgumentException(
          "--api allreduce measures latency only, at sizes that are multiples of 8");
    }
  }

  static BenchPlan parse(String... arguments) {
    return new BenchPlan(
        Measure.valueOf(arguments[0]),
        Api.valueOf(arguments[1]),
        Long.parseLong(arguments[2]),
        Duration.parse(arguments[3]),
        Boolean.parseBoolean(arguments[4]),
        Boolean.parseBoolean(arguments[5]));
  }

  public List<String> toArguments() {
    return List.of(
        measure.name(),
        api.name(),
        Long.toString(size),
        time.toString(),
        Boolean.toString(json),
        Boolean.toString(sweep));
  }

  /** A sweep is 8 B, 64 B, 256 B, 1 KiB and so on, and ends with the plan's own size. */
  List<Integer> sizes() {
    IntStream smaller = IntStream.iterate(8, s -> sweep && s < size, s -> Math.max(64, 4 * s));
    return IntStream.concat(smaller, IntStream.of((int) size)).boxed().toList();
  }
}
