package io.nm4j.cli.launch;

import com.google.gson.stream.JsonWriter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import jdk.jfr.ValueDescriptor;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;

/**
 * Merges the flight recordings of a job's ranks into one file in the Trace Event Format, which
 * Perfetto opens. Each rank is a process there. Owned by the launcher's thread.
 */
final class Timeline {
  private static final List<String> EVENTS =
      List.of(
          "nm4j.Collective",
          "nm4j.Rendezvous",
          "nm4j.CreditStall",
          "nm4j.EngineBlocked",
          "nm4j.Gate",
          "jdk.GarbageCollection");
  private static final Set<String> COMMON_FIELDS =
      Set.of("startTime", "duration", "eventThread", "stackTrace");

  private final JobDirectory directory;
  private final JsonWriter json;
  private final Instant origin = Instant.now();
  private long spans;

  /** Opens the file at once, so that a bad name is reported before the job has run. */
  Timeline(JobDirectory directory, Path file) throws IOException {
    this.directory = directory;
    try {
      json = new JsonWriter(Files.newBufferedWriter(file));
    } catch (IOException e) {
      throw new IOException("cannot write the trace to %s: %s".formatted(file, e), e);
    }
  }

  /** The JVM options with which a rank records. */
  List<String> options(int rank) {
    String events =
        EVENTS.stream().map(",+%s#enabled=true"::formatted).collect(Collectors.joining());
    return List.of(
        "-Xlog:jfr+startup=off",
        "-XX:StartFlightRecording:settings=none,maxsize=0,filename=\""
            + recording(rank)
            + '"'
            + events);
  }

  /** Writes and closes the file. Returns the ranks that left no whole recording, as when killed. */
  List<Integer> write(int ranks) throws IOException {
    var missing = new ArrayList<Integer>();
    try (json) {
      json.beginObject().name("traceEvents").beginArray();
      for (int rank = 0; rank < ranks; rank++) {
        begin("process_name", "M", rank)
            .name("args")
            .beginObject()
            .name("name")
            .value("rank " + rank)
            .endObject()
            .endObject();
        if (!copyEvents(rank)) {
          missing.add(rank);
        }
      }
      json.endArray().endObject();
    }
    return missing;
  }

  private Path recording(int rank) {
    return directory.resolve("rank-" + rank + ".jfr");
  }

  private boolean copyEvents(int rank) throws IOException {
    RecordingFile file;
    try {
      file = new RecordingFile(recording(rank));
    } catch (IOException _) {
      return false;
    }
    try (file) {
      while (file.hasMoreEvents()) {
        write(rank, file.readEvent());
      }
    }
    return true;
  }

  /** As an asynchronous span, since the calls of one rank may overlap without nesting. */
  private void write(int rank, RecordedEvent event) throws IOException {
    String type = event.getEventType().getName();
    String name =
        event.hasField("call") ? event.getString("call") : event.getEventType().getLabel();
    long id = ++spans;
    begin(name, "b", rank)
        .name("cat")
        .value(type)
        .name("id")
        .value(id)
        .name("ts")
        .value(micros(event.getStartTime()));
    json.name("args").beginObject();
    for (ValueDescriptor field : event.getFields()) {
      if (!COMMON_FIELDS.contains(field.getName())) {
        json.name(field.getName()).value(String.valueOf(event.<Object>getValue(field.getName())));
      }
    }
    json.endObject().endObject();
    begin(name, "e", rank)
        .name("cat")
        .value(type)
        .name("id")
        .value(id)
        .name("ts")
        .value(micros(event.getEndTime()))
        .endObject();
  }

  private JsonWriter begin(String name, String phase, int rank) throws IOException {
    // Viewers take process 0 for the kernel's idle task.
    return json.beginObject()
        .name("name")
        .value(name)
        .name("ph")
        .value(phase)
        .name("pid")
        .value(rank + 1L)
        .name("tid")
        .value(rank + 1L);
  }

  private double micros(Instant time) {
    return Duration.between(origin, time).toNanos() / 1e3;
  }
}
