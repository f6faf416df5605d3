package io.nm4j.cli.launch;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import io.nm4j.cli.launch.AotEntry.Use;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The background process that records training runs and makes an {@link AotEntry} from them. */
final class AotBuilder {
  private static final Duration STEP_TIMEOUT = Duration.ofMinutes(3);

  /** Several times what a build writes, so that it never takes the last of a disk. */
  private static final long MIN_FREE_BYTES = 1L << 30;

  /** There, evicting a file would crash the JVMs on other hosts that have it mapped. */
  private static final String NETWORK_FILE_SYSTEMS =
      "nfs.*|cifs|smb.*|lustre|gpfs|beegfs|ceph|panfs|wekafs|afs|9p|virtiofs|fuse(?!.*overlay).*";

  private static final String TOOL_MAIN = "io.nm4j.cli.Main";
  private static final String TRAINING_MAIN = "io.nm4j.ranks.training.TrainingRank";

  /** The fewest for which the collectives do more than exchange with one peer. */
  private static final int TRAINING_RANKS = 3;

  /** Uses the language features that programs commonly do, to train the compiler. */
  private static final String TRAINING_SOURCE =
      """
      import io.nm4j.ranks.World;
      import java.util.List;
      import reactor.core.publisher.Flux;

      public class Training {
        record Item(int number, String text) {}

        public static void main(String[] args) throws Exception {
          try (var text = new java.io.StringReader("")) {
            List<Item> items = Flux.range(0, 2).map(i -> new Item(i, "" + i)).collectList().block();
            for (String line : items.stream().map(Item::text).toList()) {
              System.out.println(switch (line) { case "0" -> World.class; default -> line + 1; });
            }
          }
          if (args.length > 0) {
            %s.main(args);
          }
        }
      }
      """
          .formatted(TRAINING_MAIN);

  private final AotEntry draft;
  private final Path scratch;

  private AotBuilder(AotEntry draft) throws IOException {
    this.draft = draft;
    scratch = Files.createDirectory(draft.directory().resolve("scratch"));
  }

  static Program program(AotEntry entry) {
    List<String> options = List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");
    return Program.of(AotBuilder.class, options, List.of(entry.directory().toString()));
  }

  public static void main(String[] args) throws IOException, InterruptedException {
    var entry = new AotEntry(Path.of(args[0]));
    try (var lockFile = FileChannel.open(entry.parent().resolve("lock"), CREATE, WRITE);
        var _ = lockFile.lock()) {
      entry.evictLogs();
      if (entry.isIntact()) {
        return;
      }
      AotEntry draft = entry.newDraft();
      try {
        requireSuitable(Files.getFileStore(entry.parent()));
        new AotBuilder(draft).build();
        entry.replaceWith(draft);
      } finally {
        AotEntry.delete(draft.directory());
      }
    }
  }

  private static void requireSuitable(FileStore store) throws IOException {
    String remedy = "; set NM4J_AOT_CACHE to another directory, or to \"off\"";
    if (store.type().matches(NETWORK_FILE_SYSTEMS)) {
      throw new IOException("the cache needs a local file system, not " + store.type() + remedy);
    }
    if (store.getUsableSpace() < MIN_FREE_BYTES) {
      throw new IOException("the cache's file system has less than 1 GiB free" + remedy);
    }
  }

  private void build() throws IOException, InterruptedException {
    String source = Files.writeString(scratch.resolve("Training.java"), TRAINING_SOURCE).toString();
    ClassPath library = ClassPath.library();

    List<String> runSource = List.of("run", "--timeout", STEP_TIMEOUT.toSeconds() + "s", source);
    run(new Program(TOOL_MAIN, ClassPath.tool(), recording(Use.TOOL), runSource));
    create(Use.TOOL, ClassPath.tool());

    run(new Program(source, library, recording(Use.SOURCE), List.of("join")));
    create(Use.SOURCE, library);

    var rank = new Program(TRAINING_MAIN, library, recording(Use.RANK), List.of());
    requireSuccess(Job.run(rank, JobOptions.of(TRAINING_RANKS, STEP_TIMEOUT)));
    create(Use.RANK, library);
    AotEntry.delete(scratch);
  }

  private List<String> recording(Use use) {
    var options = new ArrayList<>(common());
    options.add("-XX:AOTMode=record");
    options.add("-XX:AOTConfiguration=" + scratch.resolve(use + "-%p"));
    if (use == Use.RANK) {
      // Ranks compile at once whatever training compiled, so that must not include start-up code.
      options.addAll(AotCache.PROFILE_LATER);
      options.addAll(Program.OPTIMISE_LATER);
    } else {
      // These run the compiler, whose profiles would only make the JIT work on code that is done.
      options.addAll(List.of("-XX:-AOTRecordTraining", "-XX:TieredStopAtLevel=1"));
    }
    if (Files.exists(Path.of("/sys/class/infiniband"))) {
      // Nobody asked for this job, so it stays off the fabric.
      options.add("-Dnm4j.drivers=shm,tcp");
    }
    return options;
  }

  private void create(Use use, ClassPath classPath) throws IOException, InterruptedException {
    var options = new ArrayList<>(common());
    options.add("-XX:AOTMode=create");
    options.add("-XX:AOTConfiguration=" + recorded(use));
    options.add("-XX:AOTCache=" + draft.file(use));
    // Machine code would tie the cache to this processor's instruction set.
    options.add("-XX:-AOTAdapterCaching");
    if (use == Use.SOURCE) {
      options.add("--add-modules=ALL-DEFAULT"); // As java does for a source file.
    }
    run(new Program(TRAINING_MAIN, classPath, options, List.of())); // It runs no main class.
  }

  private List<String> common() {
    return List.of(
        "-XX:+UnlockDiagnosticVMOptions",
        "-Xlog:aot*=error",
        "-XX:ErrorFile=" + scratch.resolve("crash"));
  }

  /** What one of the training JVMs recorded. */
  private Path recorded(Use use) throws IOException {
    try (Stream<Path> files = Files.list(scratch)) {
      return files
          .filter(file -> String.valueOf(file.getFileName()).startsWith(use + "-"))
          .findAny()
          .orElseThrow(() -> new IOException("this JVM recorded no AOT configuration"));
    }
  }

  private void run(Program program) throws IOException, InterruptedException {
    Process process =
        new ProcessBuilder(program.command()).directory(scratch.toFile()).inheritIO().start();
    if (!process.waitFor(STEP_TIMEOUT)) {
      process.destroyForcibly();
    }
    requireSuccess(process.waitFor());
  }

  private static void requireSuccess(int status) throws IOException {
    if (status != 0) {
      throw new IOException("a step of building the AOT cache ended with status " + status);
    }
  }
}
