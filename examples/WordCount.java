import static java.nio.charset.StandardCharsets.UTF_8;

import io.nm4j.Message;
import io.nm4j.ranks.World;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.io.Reader;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.SynchronousSink;
import reactor.core.scheduler.Schedulers;

/**
 * Prints the ten commonest words of a UTF-8 text. A word is a run of letters and their accents, in
 * lower case and composed (NFC).
 *
 * <pre>nm4j run -n 4 examples/WordCount.java README.md</pre>
 *
 * <p>Rank 0 deals chunks of the file to whichever rank has room. Each rank counts the words of a
 * chunk and sends each count to the rank that owns the word. Back-pressure runs all the way to the
 * file, so memory grows with the vocabulary and not with the text.
 */
public class WordCount {
  static final long TEXT = 1;
  static final long COUNTS = 2;
  static final byte[] END = {};

  public static void main(String[] args) throws IOException {
    if (args.length != 1) {
      System.err.println("usage: nm4j run -n N examples/WordCount.java FILE");
      System.exit(2);
    }
    try (World world = World.join();
        Reader text = world.rank() == 0 ? open(args[0]) : Reader.nullReader()) {
      var totals = new HashMap<String, Long>();
      Mono.when(deal(world, new Chunks(text)), shuffle(world), collect(world, totals)).block();

      // No word is on two ranks, so the top ten are among the top ten of each.
      byte[] best = encode(topTen(totals.entrySet().stream().map(Count::new)));
      List<byte[]> all = world.gather(best, 0).block();
      var out = new PrintStream(System.out, true, UTF_8);
      topTen(all.stream().flatMap(WordCount::decode)).forEach(out::println);
    }
  }

  static Reader open(String file) {
    try {
      return new InputStreamReader(new FileInputStream(file), UTF_8);
    } catch (IOException e) {
      System.err.println("cannot read " + e.getMessage());
      System.exit(1);
      throw new AssertionError(e);
    }
  }

  /** Rank 0 opens a stream to every rank, and all the streams draw on one file. */
  static Mono<Void> deal(World world, Chunks chunks) {
    if (world.rank() != 0) {
      return Mono.empty();
    }
    Flux<byte[]> stream =
        Flux.generate(chunks::next).subscribeOn(Schedulers.boundedElastic()).concatWithValues(END);
    return ranks(world).flatMap(rank -> world.gate(rank).send(TEXT, stream), world.size()).then();
  }

  static Mono<Void> shuffle(World world) {
    return receive(world, 0, TEXT)
        .publishOn(Schedulers.parallel(), 2) // Counting would hold up the node's progress thread.
        .map(chunk -> countByOwner(chunk, world.size()))
        .concatMap(
            owned ->
                ranks(world)
                    .filter(rank -> owned.get(rank).length > 0)
                    .flatMap(rank -> world.gate(rank).send(COUNTS, owned.get(rank))),
            2)
        .thenMany(ranks(world).flatMap(rank -> world.gate(rank).send(COUNTS, END)))
        .then();
  }

  static Mono<Void> collect(World world, Map<String, Long> totals) {
    return ranks(world)
        .flatMap(rank -> receive(world, rank, COUNTS), world.size(), 2)
        .publishOn(Schedulers.parallel(), 4)
        .doOnNext(counts -> decode(counts).forEach(c -> totals.merge(c.word, c.times, Long::sum)))
        .then();
  }

  static Flux<Integer> ranks(World world) {
    return Flux.range(0, world.size());
  }

  /** What a rank sends before END. If it leaves without that, its part of the answer is missing. */
  static Flux<byte[]> receive(World world, int rank, long tag) {
    return world
        .gate(rank)
        .receive(tag)
        .map(Message::bytes)
        .concatWith(Mono.error(() -> new IllegalStateException("rank " + rank + " left early")))
        .takeWhile(bytes -> bytes.length > 0);
  }

  static List<byte[]> countByOwner(byte[] chunk, int ranks) {
    String text = new String(chunk, UTF_8);
    var spellings = new HashMap<String, Long>();
    for (int start = 0, end = 0; start < text.length(); start = ++end) {
      while (end < text.length() && isInWord(text.codePointAt(end), end > start)) {
        end += Character.charCount(text.codePointAt(end));
      }
      if (end > start) {
        spellings.merge(text.substring(start, end), 1L, Long::sum);
      }
    }
    // Normalising is slow in some scripts, so it is done once for each spelling.
    var counts = new HashMap<String, Long>();
    spellings.forEach((word, n) -> counts.merge(normalize(word), n, Long::sum));
    List<List<Count>> owned = Stream.<List<Count>>generate(ArrayList::new).limit(ranks).toList();
    counts.forEach(
        (word, times) ->
            owned.get(Math.floorMod(word.hashCode(), ranks)).add(new Count(times, word)));
    return owned.stream().map(WordCount::encode).toList();
  }

  /** A combining mark, such as an accent or an Indic vowel sign, continues a word. */
  static boolean isInWord(int character, boolean afterLetter) {
    return switch (Character.getType(character)) {
      case Character.NON_SPACING_MARK, Character.COMBINING_SPACING_MARK -> afterLetter;
      default -> Character.isLetter(character);
    };
  }

  static String normalize(String word) {
    return Normalizer.normalize(word.toLowerCase(Locale.ROOT), Normalizer.Form.NFC);
  }

  static List<Count> topTen(Stream<Count> counts) {
    return counts
        .sorted(Comparator.comparingLong(Count::times).reversed().thenComparing(Count::word))
        .limit(10)
        .toList();
  }

  static byte[] encode(List<Count> counts) {
    var lines = new StringBuilder();
    counts.forEach(count -> lines.append(count).append('\n'));
    return lines.toString().getBytes(UTF_8);
  }

  static Stream<Count> decode(byte[] lines) {
    return new String(lines, UTF_8)
        .lines()
        .map(line -> line.split(" "))
        .map(fields -> new Count(Long.parseLong(fields[0]), fields[1]));
  }

  record Count(long times, String word) {
    Count(Map.Entry<String, Long> entry) {
      this(entry.getValue(), entry.getKey());
    }

    @Override
    public String toString() {
      return times + " " + word;
    }
  }

  /** Cuts a text into chunks that end between words, however long its lines are. */
  static class Chunks {
    private final Reader text;
    private final char[] block = new char[32 * 1024];
    private final StringBuilder rest = new StringBuilder();
    private boolean warned;

    Chunks(Reader text) {
      this.text = text;
    }

    synchronized void next(SynchronousSink<byte[]> sink) {
      try {
        int cut = readToEndOfWord();
        if (cut == 0) {
          sink.complete();
          return;
        }
        String chunk = rest.substring(0, cut);
        rest.delete(0, cut);
        if (!warned && chunk.indexOf(0xFFFD) >= 0) {
          warned = true;
          System.err.println("warning: the file is not all UTF-8; bad bytes count as spaces");
        }
        sink.next(chunk.getBytes(UTF_8));
      } catch (IOException e) {
        sink.error(e);
      }
    }

    /**
     * Returns how much of {@code rest} is whole words. The last word may go on in the next block.
     */
    private int readToEndOfWord() throws IOException {
      for (int count; (count = text.read(block)) >= 0; ) {
        int known = rest.length();
        rest.append(block, 0, count);
        for (int cut = rest.length(); cut > known; cut--) {
          int last = rest.codePointBefore(cut);
          if (!isInWord(last, true) && Character.getType(last) != Character.SURROGATE) {
            return cut;
          }
        }
      }
      return rest.length();
    }
  }
}
