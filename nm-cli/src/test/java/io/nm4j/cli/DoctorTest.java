package io.nm4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("full")
class DoctorTest {
  @TempDir Path directory;

  @Test
  void everyDriverPassesItsSelfTest() throws Exception {
    String out =
        doctor(
            0,
            "--json",
            "--device",
            "soft:crowded-roce",
            "-Dnm4j.secret=sesame",
            "-Dpassword=barley",
            "-Xmx64m");
    JsonNode report = Call.parse(out);

    assertThat(report.get("ok").asBoolean()).isTrue();
    assertThat(report.at("/jvm/flags")).map(JsonNode::asText).contains("-Xmx64m");
    assertThat(report.get("drivers"))
        .hasSize(3)
        .allMatch(driver -> driver.at("/selfTests/0/passed").asBoolean());
    assertThat(report.at("/devices/0/ports/0/gids"))
        .hasSizeGreaterThan(1)
        .filteredOn(gid -> gid.get("chosen").asBoolean())
        .singleElement()
        .matches(gid -> gid.get("type").asText().equals("roce-v2"));
    assertThat(report.get("rails"))
        .map(rail -> rail.get("driver").asText())
        .containsExactly("ibverbs");
    assertThat(out).doesNotContain("sesame", "barley");
  }

  @Test
  void aMachineIsHealthyWithOrWithoutRdma() throws Exception {
    assertThat(doctor(0, "-Dnm4j.peer.timout=1s", "-XX:TieredStopAtLevel=1"))
        .contains("0 problems", "unknown setting nm4j.peer.timout", "optimising compiler")
        .containsPattern("shm +usable; passed");
  }

  @Test
  void aDriverThatWasAskedForMustStart() throws Exception {
    try (var taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      JsonNode report =
          Call.parse(
              doctor(
                  1, "--json", "--device", "absent0", "-Dnm4j.tcp.port=" + taken.getLocalPort()));
      assertThat(report.get("ok").asBoolean()).isFalse();
      assertThat(report.get("drivers"))
          .map(driver -> driver.get("usable").asBoolean())
          .containsExactly(true, false, false);
      assertThat(report.get("findings"))
          .filteredOn(finding -> finding.get("severity").asText().equals("problem"))
          .hasSize(2)
          .noneMatch(finding -> finding.get("remedy").asText().isEmpty());
    }
  }

  @Test
  void aBadSettingIsAProblemThatNamesIt() throws Exception {
    assertThat(doctor(1, "--driver", "rdma"))
        .contains("problem: bad value \"rdma\"", "shm, ibverbs, tcp");
  }

  private String doctor(int status, String... options) throws Exception {
    String[] words = new String[options.length + 1];
    words[0] = "doctor";
    System.arraycopy(options, 0, words, 1, options.length);
    try (Tool tool = Tool.start(directory, words)) {
      assertThat(tool.expectStatus(status).err()).isEmpty();
      return tool.out();
    }
  }
}
