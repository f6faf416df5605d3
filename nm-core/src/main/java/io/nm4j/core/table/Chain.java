package io.nm4j.core.table;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A list whose members bring their own links, so that joining and leaving cost constant time and
 * allocate nothing. Owned by the engine.
 */
public final class Chain<T> {
  private @Nullable Place<T> first;
  private @Nullable Place<T> last;
  private int size;

  /** One member's place in at most one chain. */
  public static final class Place<T> {
    private final T member;
    private @Nullable Chain<T> chain;
    private @Nullable Place<T> previous;
    private @Nullable Place<T> next;

    public Place(T member) {
      this.member = member;
    }

    public T member() {
      return member;
    }

    public @Nullable Place<T> next() {
      return next;
    }

    public boolean isChained() {
      return chain != null;
    }

    public boolean isIn(Chain<T> other) {
      return chain == other;
    }

    /** Leaves its chain, if it is in one. */
    public void leave() {
      Chain<T> from = chain;
      if (from == null) {
        return;
      }
      if (previous == null) {
        from.first = next;
      } else {
        previous.next = next;
      }
      if (next == null) {
        from.last = previous;
      } else {
        next.previous = previous;
      }
      from.size--;
      chain = null;
      previous = null;
      next = null;
    }
  }

  /** Moves a place, from wherever it is, to the end of this chain. */
  public void append(Place<T> place) {
    place.leave();
    place.chain = this;
    place.previous = last;
    if (last == null) {
      first = place;
    } else {
      last.next = place;
    }
    last = place;
    size++;
  }

  public @Nullable Place<T> first() {
    return first;
  }

  /** The first member, or null. */
  public @Nullable T peek() {
    return first == null ? null : first.member;
  }

  /** Removes and returns the first member, or null. */
  public @Nullable T poll() {
    Place<T> place = first;
    if (place == null) {
      return null;
    }
    place.leave();
    return place.member;
  }

  /** Moves the first member to the end and returns it, or null. */
  public @Nullable T rotate() {
    Place<T> place = first;
    if (place == null) {
      return null;
    }
    append(place);
    return place.member;
  }

  public boolean isEmpty() {
    return first == null;
  }

  public int size() {
    return size;
  }

  /** A copy, for a walk that changes the chain. */
  public List<T> snapshot() {
    List<T> members = new ArrayList<>(size);
    for (Place<T> place = first; place != null; place = place.next) {
      members.add(place.member);
    }
    return members;
  }
}
