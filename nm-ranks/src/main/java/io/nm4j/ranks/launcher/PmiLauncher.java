package io.nm4j.ranks.launcher;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.time.Duration;
import java.util.Base64;

/**
 * A launcher that speaks PMI-1: Hydra, {@code srun --mpi=pmi2} and {@code nm4j run}.
 *
 * <p>Hydra silently truncates long values and Slurm limits the whole line, so a value travels as
 * unpadded base64url in chunks, under the keys {@code nm4j-KEY-RANK-0}, {@code -1} and so on. Each
 * chunk starts with {@code +} if another follows and with {@code .} if not.
 */
final class PmiLauncher implements Launcher {
  private static final int CHUNK = 512;
  private static final int MAX_CHUNKS = 2048;
  private static final Duration REPLY_TIMEOUT = Duration.ofSeconds(10);

  private final PmiChannel channel;
  private final int rank;
  private final int size;
  private final boolean nm4jServer;
  private final Deadline joinDeadline;
  private final String store;
  private final int localSize;

  /** False while a reply is pending, so that a late one is not matched with the next request. */
  private boolean idle = true;

  /**
   * Opens the session.
   *
   * @param nm4jServer whether the server is {@code nm4j run}, which can also name the absent ranks
   */
  PmiLauncher(PmiChannel channel, int rank, int size, boolean nm4jServer, Deadline joinDeadline)
      throws IOException {
    if (rank < 0 || rank >= size) {
      throw new IOException("there is no rank %d in a job of %d".formatted(rank, size));
    }
    if (size > MAX_RANKS) {
      throw new IOException(
          "the launcher gives a job of %d ranks, and the limit is %d".formatted(size, MAX_RANKS));
    }
    this.channel = channel;
    this.rank = rank;
    this.size = size;
    this.nm4jServer = nm4jServer;
    this.joinDeadline = joinDeadline;
    this.store = openStore();
    this.localSize = readLocalSize();
  }

  /** Opens a session over {@code PMI_PORT}, where the server tells the rank and the size. */
  static PmiLauncher initOverPort(PmiChannel channel, int id, Deadline joinDeadline)
      throws IOException {
    channel.send("cmd=initack pmiid=" + id);
    var replies = new PmiLine[4]; // The acknowledgement, the size, the rank and a debug level.
    for (int i = 0; i < replies.length; i++) {
      PmiLine reply = channel.receive(joinDeadline);
      if (reply == null) {
        throw joinDeadline.timeoutError("the launcher did not answer");
      }
      replies[i] = reply;
    }
    return new PmiLauncher(
        channel, replies[2].number("rank"), replies[1].number("size"), false, joinDeadline);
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
      checkSuccess(call(request + " value=" + chunk, "put_result", joinDeadline));
    }
  }

  @Override
  public void fence() throws IOException {
    idle = false;
    channel.send("cmd=barrier_in");
    PmiLine reply = channel.receive(joinDeadline);
    if (reply == null && nm4jServer) {
      channel.send("cmd=absent");
      reply = channel.receive(new Deadline(REPLY_TIMEOUT));
      if (reply != null && !reply.command().equals("absent_result")) {
        channel.receive(new Deadline(REPLY_TIMEOUT)); // The fence ended just in time.
      }
    }
    if (reply == null) {
      throw joinDeadline.timeoutError("not all of the " + size + " ranks joined");
    } else if (reply.command().equals("absent_result")) {
      throw joinDeadline.timeoutError(reply.message() + " did not join");
    }
    checkSuccess(expectCommand(reply, "barrier_out"));
  }

  @Override
  public String get(int owner, String key) throws IOException {
    Deadline deadline = joinDeadline.renewed(); // Large jobs read values long after joining.
    var text = new StringBuilder();
    try {
      for (int i = 0; i < MAX_CHUNKS; i++) {
        String chunk = checkSuccess(read(name(key, owner, i), deadline)).field("value");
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
      call("cmd=finalize", "finalize_ack", new Deadline(REPLY_TIMEOUT));
    } catch (IOException _) {
      // The launcher is gone, or it learns of the departure from the closed connection.
    } finally {
      abandon();
    }
  }

  @Override
  public void abandon() {
    idle = false;
    channel.close();
  }

  private String openStore() throws IOException {
    String init = "cmd=init pmi_version=1 pmi_subversion=1" + (nm4jServer ? " rank=" + rank : "");
    checkSuccess(call(init, "response_to_init", joinDeadline));
    return checkSuccess(call("cmd=get_my_kvsname", "my_kvsname", joinDeadline)).field("kvsname");
  }

  private int readLocalSize() throws IOException {
    PmiLine mapping = read("PMI_process_mapping", joinDeadline);
    return mapping.succeeded() ? ProcessMapping.localSize(mapping.field("value"), rank, size) : 0;
  }

  private static String name(String key, int owner, int chunk) {
    return "nm4j-" + key + "-" + owner + "-" + chunk;
  }

  private PmiLine read(String name, Deadline deadline) throws IOException {
    return call("cmd=get kvsname=" + store + " key=" + name, "get_result", deadline);
  }

  private PmiLine call(String request, String replyCommand, Deadline deadline) throws IOException {
    if (!idle) {
      throw new IOException("the connection to the launcher has ended");
    }
    idle = false;
    channel.send(request);
    PmiLine reply = channel.receive(deadline);
    if (reply == null) {
      throw deadline.timeoutError("the launcher did not answer");
    }
    return expectCommand(reply, replyCommand);
  }

  private PmiLine expectCommand(PmiLine reply, String command) throws IOException {
    if (!reply.command().equals(command)) {
      throw new IOException("the launcher sent \"%s\" in place of %s".formatted(reply, command));
    }
    idle = true;
    return reply;
  }

  private static PmiLine checkSuccess(PmiLine reply) throws IOException {
    if (!reply.succeeded()) {
      throw new IOException("the launcher says: " + reply.message());
    }
    return reply;
  }
}
