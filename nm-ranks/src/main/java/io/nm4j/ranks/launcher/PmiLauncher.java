package io.nm4j.ranks.launcher;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.time.Duration;
import java.util.Base64;

/**
 * A launcher that speaks PMI-1: Hydra, {@code srun --mpi=pmi2} and {@code nm4j run}.
 *
 * <p>Hydra cuts long values in silence and Slurm limits the whole line, so a value travels as
 * unpadded base64url in chunks, under the keys {@code nm4j-KEY-RANK-0}, {@code -1} and so on. Each
 * chunk starts with {@code +} if another follows and with {@code .} if not.
 */
final class PmiLauncher implements Launcher {
  private static final int CHUNK = 512;
  private static final int MAX_CHUNKS = 2048;
  private static final Duration LAST_WORDS = Duration.ofSeconds(10);

  private final PmiChannel channel;
  private final int rank;
  private final int size;
  private final boolean ours;
  private final Deadline joining;
  private final String store;
  private final int localSize;

  /** False while a reply is owed, so that a late one is never taken for the next request's. */
  private boolean inStep = true;

  /**
   * Opens the session.
   *
   * @param ours whether the server is {@code nm4j run}, which can also name the absent ranks
   */
  PmiLauncher(PmiChannel channel, int rank, int size, boolean ours, Deadline joining)
      throws IOException {
    if (rank < 0 || rank >= size) {
      throw new IOException("there is no rank %d in a job of %d".formatted(rank, size));
    }
    if (size > MOST_RANKS) {
      throw new IOException(
          "the launcher gives a job of %d ranks, and the limit is %d".formatted(size, MOST_RANKS));
    }
    this.channel = channel;
    this.rank = rank;
    this.size = size;
    this.ours = ours;
    this.joining = joining;
    this.store = openStore();
    this.localSize = readLocalSize();
  }

  /** Opens a session over {@code PMI_PORT}, where the server tells the rank and the size. */
  static PmiLauncher introduce(PmiChannel channel, int id, Deadline joining) throws IOException {
    channel.send("cmd=initack pmiid=" + id);
    var replies = new PmiLine[4]; // The acknowledgement, the size, the rank and a debug level.
    for (int i = 0; i < replies.length; i++) {
      PmiLine reply = channel.receive(joining);
      if (reply == null) {
        throw joining.missed("the launcher did not answer");
      }
      replies[i] = reply;
    }
    return new PmiLauncher(
        channel, replies[2].number("rank"), replies[1].number("size"), false, joining);
  }

  @Override
  public int rank() {
    return rank;
  }

  @Override
  public int size() {
    return size;
  }

  @Override
  public int localSize() {
    return localSize;
  }

  @Override
  public void put(String key, String value) throws IOException {
    String text = Base64.getUrlEncoder().withoutPadding().encodeToString(value.getBytes(UTF_8));
    int chunks = Math.max(1, Math.ceilDiv(text.length(), CHUNK));
    for (int i = 0; i < chunks; i++) {
      String chunk =
          i < chunks - 1
              ? "+" + text.substring(i * CHUNK, (i + 1) * CHUNK)
              : "." + text.substring(i * CHUNK);
      String request = "cmd=put kvsname=" + store + " key=" + name(key, rank, i);
      checked(call(request + " value=" + chunk, "put_result", joining));
    }
  }

  @Override
  public void fence() throws IOException {
    inStep = false;
    channel.send("cmd=barrier_in");
    PmiLine reply = channel.receive(joining);
    if (reply == null && ours) {
      channel.send("cmd=absent");
      reply = channel.receive(new Deadline(LAST_WORDS));
      if (reply != null && !reply.command().equals("absent_result")) {
        channel.receive(new Deadline(LAST_WORDS)); // The fence ended just in time.
      }
    }
    if (reply == null) {
      throw joining.missed("not all of the " + size + " ranks joined");
    } else if (reply.command().equals("absent_result")) {
      throw joining.missed(reply.message() + " did not join");
    }
    checked(expected(reply, "barrier_out"));
  }

  @Override
  public String get(int owner, String key) throws IOException {
    Deadline deadline = joining.renewed(); // Large jobs read values long after joining.
    var text = new StringBuilder();
    try {
      for (int i = 0; i < MAX_CHUNKS; i++) {
        String chunk = checked(read(name(key, owner, i), deadline)).field("value");
        if (!chunk.startsWith("+") && !chunk.startsWith(".")) {
          throw new IllegalArgumentException("a chunk has no mark");
        }
        text.append(chunk, 1, chunk.length());
        if (chunk.startsWith(".")) {
          return new String(Base64.getUrlDecoder().decode(text.toString()), UTF_8);
        }
      }
      throw new IllegalArgumentException("it has more than " + MAX_CHUNKS + " chunks");
    } catch (IllegalArgumentException e) {
      throw new IOException(
          "the %s of rank %d is malformed: %s".formatted(key, owner, e.getMessage()), e);
    }
  }

  @Override
  public void close() {
    try {
      call("cmd=finalize", "finalize_ack", new Deadline(LAST_WORDS));
    } catch (IOException _) {
      // The launcher is gone, or it learns of the departure from the closed connection.
    } finally {
      abandon();
    }
  }

  @Override
  public void abandon() {
    inStep = false;
    channel.close();
  }

  private String openStore() throws IOException {
    String init = "cmd=init pmi_version=1 pmi_subversion=1" + (ours ? " rank=" + rank : "");
    checked(call(init, "response_to_init", joining));
    return checked(call("cmd=get_my_kvsname", "my_kvsname", joining)).field("kvsname");
  }

  private int readLocalSize() throws IOException {
    PmiLine mapping = read("PMI_process_mapping", joining);
    return mapping.succeeded() ? ProcessMapping.localSize(mapping.field("value"), rank, size) : 0;
  }

  private static String name(String key, int owner, int chunk) {
    return "nm4j-" + key + "-" + owner + "-" + chunk;
  }

  private PmiLine read(String name, Deadline deadline) throws IOException {
    return call("cmd=get kvsname=" + store + " key=" + name, "get_result", deadline);
  }

  private PmiLine call(String request, String replyCommand, Deadline deadline) throws IOException {
    if (!inStep) {
      throw new IOException("the connection to the launcher has ended");
    }
    inStep = false;
    channel.send(request);
    PmiLine reply = channel.receive(deadline);
    if (reply == null) {
      throw deadline.missed("the launcher did not answer");
    }
    return expected(reply, replyCommand);
  }

  private PmiLine expected(PmiLine reply, String command) throws IOException {
    if (!reply.command().equals(command)) {
      throw new IOException("the launcher sent \"%s\" in place of %s".formatted(reply, command));
    }
    inStep = true;
    return reply;
  }

  private static PmiLine checked(PmiLine reply) throws IOException {
    if (!reply.succeeded()) {
      throw new IOException("the launcher says: " + reply.message());
    }
    return reply;
  }
}
