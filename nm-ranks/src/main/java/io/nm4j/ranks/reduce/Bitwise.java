package io.nm4j.ranks.reduce;

import io.nm4j.ranks.reduce.Tiles.Tile;

/** The bitwise operations. They treat every integer type as bytes. */
public enum Bitwise implements Kernel {
  AND,
  OR,
  XOR;

  @Override
  public void combine(Element element, Tile lower, Tile higher, int bytes, Tiles tiles) {
    byte[] a = (byte[]) lower.array();
    byte[] b = (byte[]) higher.array();
    switch (this) {
      case AND -> {
        for (int i = 0; i < bytes; i++) {
          a[i] &= b[i];
        }
      }
      case OR -> {
        for (int i = 0; i < bytes; i++) {
          a[i] |= b[i];
        }
      }
      case XOR -> {
        for (int i = 0; i < bytes; i++) {
          a[i] ^= b[i];
        }
      }
    }
  }

  @Override
  public boolean isOrderFree(Element element) {
    return true;
  }
}
