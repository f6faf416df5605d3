package io.nm4j.ranks.launcher;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Size;

/** A rank's whole session with a PMI-1 server whose replies the input changes or writes. */
public class PmiRepliesFuzzTest {
  private static final List<String> INTRODUCTION =
      List.of("cmd=initack", "cmd=set size=4", "cmd=set rank=1", "cmd=set debug=0");
  private static final List<String> SESSION =
      List.of(
          "cmd=response_to_init rc=0",
          "cmd=my_kvsname kvsname=job",
          "cmd=get_result rc=0 value=(vector,(0,2,2))",
          "cmd=put_result rc=0",
          "cmd=barrier_out",
          "cmd=get_result rc=0 value=+YW",
          "cmd=get_result rc=0 value=.Jj",
          "cmd=finalize_ack");
  private static final List<String> WORDS =
      List.of(
          " cmd=",
          " rc=",
          " value=",
          " msg=",
          " size=",
          " rank=",
          "get_result",
          "absent_result",
          "(0,1,1)",
          "(1,999999999,999999999)",
          "2147483647",
          "-1",
          "0",
          "+",
          ".",
          "\n",
          "x".repeat(3000));

  @Property(seed = "1", tries = 500)
  void anyRepliesGiveASessionOrAnError(@ForAll @Size(max = 60) byte[] bytes) {
    fuzzerTestOneInput(bytes);
  }

  public static void fuzzerTestOneInput(byte[] bytes) {
    ByteBuffer input = ByteBuffer.wrap(bytes);
    int mode = next(input) % 3;
    StringBuilder replies = new StringBuilder();
    Stream.concat(mode == 0 ? INTRODUCTION.stream() : Stream.empty(), SESSION.stream())
        .forEach(reply -> replies.append(change(reply, input)).append('\n'));
    PmiChannel server = new PmiTest.ScriptedChannel(replies.toString());
    Deadline deadline = new Deadline(Duration.ofMinutes(10));

    try (Launcher launcher =
        mode == 0
            ? PmiLauncher.initOverPort(server, 1, deadline)
            : new PmiLauncher(server, 1, 4, mode == 1, deadline)) {
      assertThat(launcher.rank()).isBetween(0, launcher.size() - 1);
      assertThat(launcher.localSize()).isBetween(0, launcher.size());
      // A rank keeps tables of this length.
      assertThat(launcher.size()).isLessThanOrEqualTo(Launcher.MAX_RANKS);
      launcher.put("url", "abc");
      launcher.fence();
      assertThat(launcher.get(0, "url").length()).isLessThan(replies.length());
    } catch (IOException refusal) {
      assertThat(refusal.getMessage()).isNotBlank();
    }
  }

  /** Usually keeps a reply valid, to reach later ones. A later field overrides an earlier. */
  private static String change(String reply, ByteBuffer input) {
    int choice = next(input);
    if (choice % 4 != 1) {
      return reply;
    }
    int kept = choice < 0x80 ? reply.length() : next(input) % (reply.length() + 1);
    StringBuilder changed = new StringBuilder(reply.substring(0, kept));
    for (int pieces = next(input) % 32; pieces > 0 && input.hasRemaining(); pieces--) {
      int code = next(input);
      changed.append(code < 0x80 ? Character.toString(code) : WORDS.get(code % WORDS.size()));
    }
    return changed.toString();
  }

  private static int next(ByteBuffer input) {
    return input.hasRemaining() ? Byte.toUnsignedInt(input.get()) : 0;
  }
}
