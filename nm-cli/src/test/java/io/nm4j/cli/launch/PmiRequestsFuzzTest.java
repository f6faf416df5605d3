package io.nm4j.cli.launch;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.ranks.launcher.PmiLine;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Size;

/** The launcher's store, asked anything by the connections of a job of three. */
public class PmiRequestsFuzzTest {
  private static final int SIZE = 3;
  private static final List<String> COMMANDS =
      List.of(
          "init rank=",
          "get_my_kvsname",
          "put key=a value=",
          "get key=",
          "barrier_in",
          "absent",
          "finalize",
          "");
  private static final List<String> WORDS =
      List.of(
          "0",
          "1",
          "2",
          "a",
          " cmd=",
          " key=",
          " value=",
          " rank=",
          "-1",
          "2147483648",
          "=",
          " ",
          "PMI_process_mapping");

  @Property(seed = "1", tries = 300)
  void anyRequestIsAnsweredOrDropsItsConnection(@ForAll @Size(max = 200) byte[] bytes) {
    fuzzerTestOneInput(bytes);
  }

  public static void fuzzerTestOneInput(byte[] bytes) {
    ByteBuffer input = ByteBuffer.wrap(bytes);
    PmiStore store = new PmiStore(SIZE);
    int[] ranks = {-1, -1, -1, -1};
    while (input.hasRemaining()) {
      int connection = next(input) % ranks.length;
      PmiLine request = request(input, ranks[connection] >= 0);
      try {
        if (ranks[connection] < 0) {
          ranks[connection] = store.admit(request, PmiRequestsFuzzTest::assertIsOneLine);
          assertThat(ranks[connection]).isBetween(0, SIZE - 1);
        } else {
          store.serve(ranks[connection], request, PmiRequestsFuzzTest::assertIsOneLine);
        }
      } catch (IOException refusal) {
        if (ranks[connection] >= 0) {
          store.depart(ranks[connection]);
        }
        ranks[connection] = -1;
      }
    }
    assertThat(store.departures()).doesNotHaveDuplicates().hasSizeLessThanOrEqualTo(SIZE);
  }

  private static PmiLine request(ByteBuffer input, boolean admitted) {
    int choice = next(input);
    StringBuilder line = new StringBuilder("cmd=");
    line.append(
        admitted || choice >= 0x80
            ? COMMANDS.get(choice % COMMANDS.size())
            : "init rank=" + choice % SIZE);
    int length = next(input);
    for (int pieces = length < 0x80 ? 0 : length % 16; pieces > 0; pieces--) {
      int code = next(input);
      line.append(
          code < 0x80 && code != '\n' ? Character.toString(code) : WORDS.get(code % WORDS.size()));
    }
    return new PmiLine(line.toString());
  }

  private static void assertIsOneLine(String reply) {
    assertThat(reply).startsWith("cmd=").doesNotContain("\n");
  }

  private static int next(ByteBuffer input) {
    return input.hasRemaining() ? Byte.toUnsignedInt(input.get()) : 0;
  }
}
