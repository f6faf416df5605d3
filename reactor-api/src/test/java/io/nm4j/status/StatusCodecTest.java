package io.nm4j.status;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.nm4j.core.spi.RailStatus;
import io.nm4j.status.Status.Reason;
import io.nm4j.status.Status.Receive;
import io.nm4j.status.Status.Some;
import io.nm4j.status.Status.Space;
import io.nm4j.status.Status.Stall;
import io.nm4j.udconnect.query.NodeInfo;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class StatusCodecTest {
  private static final Some<Receive> RECEIVES =
      new Some<>(List.of(new Receive(Space.USER, -7, -1, true, 2)), 30);
  private static final Status STATUS =
      new Status(
          42,
          200,
          Map.of("tcp", "left out"),
          Map.of("gates", 1L),
          List.of(new Status.Port(new NodeInfo("mlx5_0", -1, 1, 2, 3, 4), Map.of("sent", 9L))),
          3,
          1,
          List.of(
              new Status.Gate(
                  "0a1b2c3d",
                  "shm",
                  "",
                  Map.of(),
                  Map.of("messages.sent", 5L),
                  6,
                  7,
                  new Some<>(List.of(new Stall(Reason.NO_DEMAND, Space.CONNECTION, 8, 9, 10)), 1),
                  RECEIVES,
                  List.of())),
          RECEIVES);

  @Test
  void aSurveyHasTheseBytes() {
    assertThat(HexFormat.of().formatHex(new StatusQuery(258, "a1").encode()))
        .isEqualTo("0202016131");
    assertThat(StatusQuery.decode(HexFormat.of().parseHex("0202016131")))
        .isEqualTo(new StatusQuery(258, "a1"));
    for (String bad : List.of("02", "02e903", "02010067")) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> StatusQuery.decode(HexFormat.of().parseHex(bad)));
    }
  }

  @Test
  void aStatusHasTheseBytes() {
    var status =
        new Status(
            1, 2, Map.of(), Map.of("a", 3L), List.of(), 4, 5, List.of(), new Some<>(List.of(), 6));
    assertThat(HexFormat.of().formatHex(StatusCodec.encode(status)))
        .isEqualTo(
            "02 01# 02# 00# 01# 01# 61 03# 00# 04# 05# 00# 00# 06#"
                .replace("#", "00".repeat(7))
                .replace(" ", ""));
  }

  @Test
  void aStatusComesBackWhateverALaterReleaseAppends() {
    byte[] bytes = StatusCodec.encode(STATUS);
    assertThat(StatusCodec.decode(bytes)).isEqualTo(STATUS);
    assertThat(StatusCodec.decode(Arrays.copyOf(bytes, bytes.length + 9))).isEqualTo(STATUS);
  }

  @Test
  void aStallBehindAPublisherIsALinkStallUpToWhereTheFirstReleaseStopsReading() {
    byte[] bytes = StatusCodec.encode(stalledFor(Reason.PUBLISHER));

    assertThat(bytes).startsWith(StatusCodec.encode(stalledFor(Reason.LINK)));
    assertThat(StatusCodec.decode(bytes)).isEqualTo(stalledFor(Reason.PUBLISHER));
    bytes[bytes.length - Long.BYTES] = 99;
    assertThat(StatusCodec.decode(bytes)).as("unknown").isEqualTo(stalledFor(Reason.LINK));
  }

  @Test
  void railsFollowWhereTheFirstReleaseStopsReading() {
    var rail = new RailStatus("tcp", "192.0.2.1", "192.0.2.2", RailStatus.State.STANDBY, 1, 2, 3);
    Status status = stalledFor(Reason.LINK, List.of(rail, rail));
    byte[] bytes = StatusCodec.encode(status);

    assertThat(bytes).startsWith(StatusCodec.encode(stalledFor(Reason.LINK)));
    assertThat(StatusCodec.decode(bytes)).isEqualTo(status);
  }

  private static Status stalledFor(Reason reason) {
    return stalledFor(reason, List.of());
  }

  private static Status stalledFor(Reason reason, List<RailStatus> rails) {
    var stalls =
        List.of(
            new Stall(Reason.CREDIT, Space.USER, 1, 2, 3), new Stall(reason, Space.USER, 4, 5, 0));
    var gate =
        new Status.Gate(
            "0a", "shm", "", Map.of(), Map.of(), 0, 0, new Some<>(stalls, 2), RECEIVES, rails);
    return new Status(1, 2, Map.of(), Map.of(), List.of(), 1, 1, List.of(gate), RECEIVES);
  }

  @Test
  void damageIsRefusedCleanlyOrYieldsPlainText() {
    byte[] bytes = StatusCodec.encode(STATUS);
    var random = new SplittableRandom(9);
    for (int at = 0; at < bytes.length; at++) {
      byte[] cut = Arrays.copyOf(bytes, at);
      assertThatIllegalArgumentException().isThrownBy(() -> StatusCodec.decode(cut));
      byte[] changed = bytes.clone();
      changed[at] = (byte) random.nextInt(256);
      Throwable refusal =
          catchThrowable(
              () ->
                  assertThat(StatusCodec.decode(changed).toString())
                      .doesNotContainPattern("\\p{Cc}"));
      assertThat(refusal)
          .matches(thrown -> thrown == null || thrown instanceof IllegalArgumentException);
    }
  }
}
