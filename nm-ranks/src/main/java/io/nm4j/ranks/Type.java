package io.nm4j.ranks;

import io.nm4j.ranks.reduce.Element;

/** The type of the elements that a reduction combines. They are in the machine's byte order. */
public enum Type {
  BYTE(Element.BYTE),
  SHORT(Element.SHORT),
  INT(Element.INT),
  LONG(Element.LONG),
  FLOAT(Element.FLOAT),
  DOUBLE(Element.DOUBLE),
  /** IEEE 754 binary16, as {@link Float#floatToFloat16} makes it. Each step rounds to it. */
  FLOAT16(Element.FLOAT16),
  /** The upper half of a {@code float}. Each step rounds to it. */
  BFLOAT16(Element.BFLOAT16);

  final Element element;

  Type(Element element) {
    this.element = element;
  }

  /** The size of one element. */
  public int bytes() {
    return element.bytes;
  }
}
