package io.nm4j.ranks.launcher;

import java.util.List;
import java.util.regex.Pattern;

/**
 * Reads PMI's {@code PMI_process_mapping}, such as {@code (vector,(0,2,4),(2,1,3))}. Each triple is
 * a first host, a number of hosts, and the consecutive ranks on each of them. The list repeats
 * until every rank has a host.
 */
final class ProcessMapping {
  private static final Pattern TRIPLE =
      Pattern.compile("\\((\\d{1,9}),([1-9]\\d{0,8}),([1-9]\\d{0,8})\\)");

  private record Block(long firstHost, long hosts, long ranksPerHost) {}

  private ProcessMapping() {}

  /** How many ranks share the host of a rank, itself included; 0 if the text does not say. */
  static int localSize(String text, int rank, int size) {
    List<Block> blocks =
        TRIPLE
            .matcher(text)
            .results()
            .map(
                triple ->
                    new Block(
                        Long.parseLong(triple.group(1)),
                        Long.parseLong(triple.group(2)),
                        Long.parseLong(triple.group(3))))
            .toList();
    if (blocks.isEmpty()) {
      return 0;
    }
    long period = 0;
    for (Block block : blocks) {
      period = Math.min(size, period + block.hosts * block.ranksPerHost);
    }
    long host = hostOf(blocks, rank % period);
    long count = 0;
    long start = 0;
    for (int i = 0; start < period; i++) {
      Block block = blocks.get(i);
      if (host >= block.firstHost && host < block.firstHost + block.hosts) {
        long first = start + (host - block.firstHost) * block.ranksPerHost;
        count += size / period * Math.clamp(period - first, 0, block.ranksPerHost);
        count += Math.clamp(size % period - first, 0, block.ranksPerHost);
      }
      start += block.hosts * block.ranksPerHost;
    }
    return (int) count;
  }

  private static long hostOf(List<Block> blocks, long position) {
    for (int i = 0; ; i++) {
      Block block = blocks.get(i);
      if (position < block.hosts * block.ranksPerHost) {
        return block.firstHost + position / block.ranksPerHost;
      }
      position -= block.hosts * block.ranksPerHost;
    }
  }
}
