package io.nm4j.ranks.launcher;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PmiTest {
  private static final String OPENING =
      """
      cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=0
      cmd=my_kvsname kvsname=kvs_7
      cmd=get_result rc=0 msg=success value=(vector,(0,2,2))
      """;

  @Test
  void aLongValueTravelsInChunksThatLaunchersLeaveWhole() throws IOException {
    var server = new ScriptedChannel(OPENING + "cmd=put_result rc=0\n".repeat(2));
    PmiLauncher launcher = open(server);
    launcher.put("url", "abc".repeat(129));
    assertThat(launcher.localSize()).isEqualTo(2);
    assertThat(server.requests)
        .containsExactly(
            "cmd=init pmi_version=1 pmi_subversion=1\n",
            "cmd=get_my_kvsname\n",
            "cmd=get kvsname=kvs_7 key=PMI_process_mapping\n",
            "cmd=put kvsname=kvs_7 key=nm4j-url-1-0 value=+" + "YWJj".repeat(128) + "\n",
            "cmd=put kvsname=kvs_7 key=nm4j-url-1-1 value=.YWJj\n");
  }

  @Test
  void repliesAreReadByNameInAnyOrder() throws IOException {
    var server =
        new ScriptedChannel(
            OPENING + "value=+YW cmd=get_result\ncmd=get_result  value=.Jj rc=0 \r\n");
    assertThat(open(server).get(3, "url")).isEqualTo("abc");
  }

  @Test
  void aRefusalAnEndlessLineAndAWrongReplyAreErrors() {
    assertGetFails("cmd=get_result rc=-1 msg=key not found value=unknown\n", "says: key not found");
    assertGetFails("x".repeat(10_000), "more than 8192 bytes");
    assertGetFails("cmd=barrier_out\n", "in place of get_result");
    assertGetFails("cmd=get_result value=.%%\n", "the url of rank 3 is malformed");
    assertGetFails("cmd=get_res", "closed the connection");
  }

  @Test
  void aLineOfOneByteTooManyIsRefused() throws IOException {
    String longest = "cmd=get_result value=.YWJj" + " ".repeat(PmiLine.LIMIT - 26);

    assertThat(open(new ScriptedChannel(OPENING + longest + "\n")).get(3, "url")).isEqualTo("abc");
    assertGetFails(longest + " \n", "more than 8192 bytes");
  }

  @Test
  void aJobSizeThatWouldFillTheHeapIsRefused() {
    var server =
        new ScriptedChannel("cmd=initack\ncmd=set size=4194305\ncmd=set rank=1\ncmd=set debug=0\n");
    assertThatIOException()
        .isThrownBy(() -> PmiLauncher.initOverPort(server, 1, new Deadline(Duration.ofSeconds(60))))
        .withMessageContainingAll("4194305", "4194304");
  }

  @Test
  void aLongMappingOfTheLargestJobIsNotWalkedForEachRank() {
    String mapping = "(0,1,1)(1,1,1)".repeat(1 << 15) + "(2,999999999,999999999)";
    assertThat(ProcessMapping.localSize(mapping, 1, Launcher.MAX_RANKS)).isEqualTo(1 << 15);
  }

  @Test
  void theProcessMappingGivesTheRanksOnEachHost() {
    assertThat(localSizes("(vector,(0,1,1))", 3)).containsExactly(3, 3, 3);
    assertThat(localSizes("(vector,(0,2,1))", 5)).containsExactly(3, 2, 3, 2, 3);
    assertThat(localSizes("(vector,(0,2,2),(2,1,1))", 5)).containsExactly(2, 2, 2, 2, 1);
    assertThat(localSizes("unknown", 2)).containsExactly(0, 0);
  }

  @Test
  void ranksAreNamedInRuns() {
    assertThat(RankNames.of(BitSet.valueOf(new long[] {0b100}))).isEqualTo("rank 2");
    assertThat(RankNames.of(BitSet.valueOf(new long[] {0b1111_0010}))).isEqualTo("ranks 1, 4-7");
    assertThat(RankNames.of(BitSet.valueOf(new long[] {0x5555_5555_55L})))
        .endsWith("28, 30 and 4 more");
  }

  private static List<Integer> localSizes(String mapping, int size) {
    return IntStream.range(0, size)
        .mapToObj(r -> ProcessMapping.localSize(mapping, r, size))
        .toList();
  }

  private static void assertGetFails(String reply, String words) {
    assertThatIOException()
        .isThrownBy(() -> open(new ScriptedChannel(OPENING + reply)).get(3, "url"))
        .withMessageContaining(words);
  }

  private static PmiLauncher open(ScriptedChannel server) throws IOException {
    return new PmiLauncher(server, 1, 4, false, new Deadline(Duration.ofSeconds(60)));
  }

  /** A server with prepared replies, which returns them a few bytes at a time. */
  static final class ScriptedChannel extends PmiChannel {
    final List<String> requests = new ArrayList<>();
    private final byte[] replies;
    private int position;

    ScriptedChannel(String replies) {
      this.replies = replies.getBytes(US_ASCII);
    }

    @Override
    void write(byte[] bytes) {
      requests.add(new String(bytes, US_ASCII));
    }

    @Override
    int read(byte[] into, int timeoutMillis) {
      int count = Math.min(7, replies.length - position);
      System.arraycopy(replies, position, into, 0, count);
      position += count;
      return count == 0 ? -1 : count;
    }

    @Override
    void close() {}
  }
}
