// Rank 0 keeps a hash table in a window. The others look keys up with one-sided gets, and rank 0's
// program takes no part.
//   ./nm4j run -n 3 examples/KeyValue.java
import io.nm4j.RegisteredBuffer;
import io.nm4j.RemoteWindow;
import io.nm4j.ranks.World;
import reactor.core.publisher.Mono;

/** A slot is a key, which is 0 if the slot is empty, and then its value. */
final int SLOT_BYTES = 16;

final int SLOTS = 4096;
final int KEYS = 1000;

void main() {
  try (World world = World.join()) {
    if (world.rank() == 0) {
      serve(world);
    } else {
      byte[] handle = world.broadcast(new byte[0], 0).block();
      RemoteWindow table = world.gate(0).window(handle);
      for (long key : new long[] {world.rank() * 111L, KEYS + 1}) {
        String value =
            lookUp(table, key, home(key)).map(String::valueOf).defaultIfEmpty("absent").block();
        IO.println("rank " + world.rank() + ": " + key + " -> " + value);
      }
      world.barrier().block();
    }
  }
}

void serve(World world) {
  try (RegisteredBuffer buffer = world.node().allocate(SLOTS * SLOT_BYTES)) {
    ByteBuffer table = buffer.segment().asByteBuffer();
    for (long key = 1; key <= KEYS; key++) {
      int slot = home(key);
      while (table.getLong(slot * SLOT_BYTES) != 0) {
        slot = (slot + 1) % SLOTS;
      }
      table.putLong(slot * SLOT_BYTES, key).putLong(slot * SLOT_BYTES + Long.BYTES, key * key);
    }
    world.broadcast(buffer.exposeReadOnly().handle(), 0).block();
    world.barrier().block();
  }
}

/** Reads slots until it meets the key or an empty one. */
Mono<Long> lookUp(RemoteWindow table, long key, int slot) {
  return table
      .get((long) slot * SLOT_BYTES, SLOT_BYTES)
      .map(ByteBuffer::wrap)
      .filter(entry -> entry.getLong(0) != 0)
      .flatMap(
          entry ->
              entry.getLong(0) == key
                  ? Mono.just(entry.getLong(Long.BYTES))
                  : lookUp(table, key, (slot + 1) % SLOTS));
}

int home(long key) {
  return Math.floorMod(Long.hashCode(key * 0x9e3779b97f4a7c15L), SLOTS);
}
