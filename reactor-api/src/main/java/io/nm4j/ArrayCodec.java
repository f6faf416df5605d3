package io.nm4j;

import java.lang.foreign.ValueLayout;
import java.lang.reflect.Array;
import java.nio.ByteOrder;
import java.util.function.IntFunction;

/** An array of primitives, as its elements in a row. */
final class ArrayCodec<T> implements Codec<T> {
  private final ValueLayout element;
  private final int width;
  private final IntFunction<T> arrays;

  ArrayCodec(ValueLayout element, IntFunction<T> arrays) {
    this.element = element.withOrder(ByteOrder.LITTLE_ENDIAN).withByteAlignment(1);
    this.width = (int) element.byteSize();
    this.arrays = arrays;
  }

  @Override
  public int size(T array) {
    return Math.multiplyExact(Array.getLength(array), width);
  }

  @Override
  public void encode(T array, WritableView message) {
    message.copyFrom(array, element, Array.getLength(array));
  }

  @Override
  public T decode(MessageView message) {
    if (message.length() % width != 0) {
      throw new IllegalArgumentException(
          "a message of %d bytes is no array of %s".formatted(message.length(), element.carrier()));
    }
    int count = message.length() / width;
    T array = arrays.apply(count);
    message.copyTo(array, element, count);
    return array;
  }
}
