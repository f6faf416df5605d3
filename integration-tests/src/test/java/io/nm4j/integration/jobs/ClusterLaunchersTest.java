package io.nm4j.integration.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One program under each launcher, through the real script, on the private {@code cluster}. */
@Tag("full")
@Timeout(value = 5, unit = TimeUnit.MINUTES)
class ClusterLaunchersTest {
  private static final String MPIRUN =
      "mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none";
  private static final String PROGRAM =
      " -XX:TieredStopAtLevel=1 -cp integration-tests/target/test-classes "
          + LauncherCheck.class.getName();

  @ParameterizedTest
  @ValueSource(
      strings = {
        "./nm4j run -n 3",
        "mpiexec.hydra -n 3 ./nm4j exec",
        "mpiexec.hydra -pmi-port -n 3 ./nm4j exec",
        MPIRUN + " -n 3 ./nm4j exec",
        "srun --mpi=pmi2 -n 3 ./nm4j exec",
        "srun --mpi=pmix -n 3 ./nm4j exec",
        "NM4J_JOIN_PRECONNECT=0 srun --mpi=pmix -n 3 ./nm4j exec",
      })
  void oneProgramRunsUnchanged(String launcher) throws Exception {
    assertThat(onCluster(launcher + PROGRAM).succeeded().out())
        .isEqualTo("sum 6 over [shm, shm, shm]\n");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "mpiexec.hydra -launcher ssh -launcher-exec $CLUSTER_SSH -hosts east:2,west:1 -n 3 ./nm4j exec",
        // Here the launcher takes them for one host.
        "mpiexec.hydra -n 3 sh -c '[ $PMI_RANK = 2 ] && h=west || h=east; exec ip netns exec $h \"$@\"'"
            + " - ./nm4j exec",
      })
  void ranksInTwoNetworkNamespacesTalkOverTcpWithNoSetting(String launcher) throws Exception {
    assertThat(onCluster(launcher + PROGRAM).succeeded().out())
        .isEqualTo("sum 6 over [shm, tcp, tcp]\n");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "NM4J_JOIN_PRECONNECT=0 "})
  void aJobSpansTwoDaemonsOfOpenMpi5(String settings) throws Exception {
    String prefix = System.getenv("OPEN_MPI_5");
    assertThat(prefix).as("OPEN_MPI_5, the directory in which Open MPI 5 is installed").isNotNull();
    String mpirun =
        "$OPEN_MPI_5/bin/mpirun --allow-run-as-root --oversubscribe --bind-to none --prtemca plm_ssh_agent $CLUSTER_SSH --host east:2,west:1 -n 3 ./nm4j exec";
    assertThat(onCluster(settings + mpirun + PROGRAM).succeeded().out())
        .isEqualTo("sum 6 over [shm, tcp, tcp]\n");
  }

  @Test
  void aLongValueArrivesWholeThroughPmix6() throws Exception {
    assertThat(System.getenv("PMIX_6"))
        .as("PMIX_6, the directory in which PMIx 6 is installed")
        .isNotNull();
    String mpirun =
        "$OPEN_MPI_5/bin/mpirun --allow-run-as-root --oversubscribe --bind-to none -n 2"
            + " env LD_LIBRARY_PATH=$PMIX_6/lib ./nm4j exec -cp integration-tests/target/test-classes ";
    assertThat(onCluster(mpirun + LongValueCheck.class.getName()).succeeded().out())
        .isEqualTo("whole\nwhole\n");
  }

  @Test
  void srunWithNoPluginIsAnErrorAndNotManyJobsOfOne() throws Exception {
    Command job = onCluster("srun --mpi=none -n 2 ./nm4j exec" + PROGRAM);
    assertThat(job.status()).isOne();
    assertThat(job.out()).isEmpty();
    assertThat(job.err()).contains("srun --mpi=pmix");
  }

  @Test
  void aRankOutlivesNoOtherEvenWhereTheLauncherLeavesItRunning() throws Exception {
    Command job = onCluster("srun --mpi=pmi2 -K0 -n 2 ./nm4j exec" + PROGRAM + " exit");
    assertThat(job.status()).isEqualTo(3);
    assertThat(job.err()).contains("rank 1 was lost during allReduce");
  }

  @Test
  void pmixNamesARankThatIsLate() throws Exception {
    Command job =
        onCluster("NM4J_JOIN_TIMEOUT=5s " + MPIRUN + " -n 2 ./nm4j exec" + PROGRAM + " late");
    assertThat(job.err()).contains("rank 1 did not join within 5 s");
  }

  @Test
  void theSbatchExampleWorks(@TempDir Path directory) throws Exception {
    Path output = directory.resolve("output");
    onCluster("sbatch --wait --output=" + output + " examples/jacobi.sbatch").succeeded();
    assertThat(Files.readString(output)).contains("32 x 32 points");
  }

  private static Command onCluster(String commandLine) throws Exception {
    return Command.run(Command.ROOT, List.of("integration-tests/cluster", "sh", "-c", commandLine));
  }
}
