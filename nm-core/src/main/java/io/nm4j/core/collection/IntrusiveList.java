package io.nm4j.core.collection;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A list whose members hold their own entries, so that adding and removing take constant time and
 * allocate nothing. Owned by the engine.
 */
public class IntrusiveList<T> {
  private @Nullable Entry<T> first;
  private @Nullable Entry<T> last;
  private int size;

  public IntrusiveList() {}

  /** One member's entry in at most one list. */
  public static final class Entry<T> {
    private final T member;
    private @Nullable IntrusiveList<T> list;
    private @Nullable Entry<T> previous;
    private @Nullable Entry<T> next;

    public Entry(T member) {
      this.member = member;
    }

    public T member() {
      return member;
    }

    public @Nullable Entry<T> next() {
      return next;
    }

    public boolean isLinked() {
      return list != null;
    }

    public boolean isIn(IntrusiveList<T> other) {
      return list == other;
    }

    /** Removes it from its list, if it is in one. */
    public void unlink() {
      IntrusiveList<T> from = list;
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
      list = null;
      previous = null;
      next = null;
    }
  }

  /** Moves an entry, from wherever it is, to the end of this list. */
  public void append(Entry<T> entry) {
    entry.unlink();
    entry.list = this;
    entry.previous = last;
    if (last == null) {
      first = entry;
    } else {
      last.next = entry;
    }
    last = entry;
    size++;
  }

  public @Nullable Entry<T> first() {
    return first;
  }

  /** The first member, or null. */
  public @Nullable T peek() {
    return first == null ? null : first.member;
  }

  /** Removes and returns the first member, or null. */
  public @Nullable T poll() {
    Entry<T> entry = first;
    if (entry == null) {
      return null;
    }
    entry.unlink();
    return entry.member;
  }

  /** Moves the first member to the end and returns it, or null. */
  public @Nullable T rotate() {
    Entry<T> entry = first;
    if (entry == null) {
      return null;
    }
    append(entry);
    return entry.member;
  }

  public boolean isEmpty() {
    return first == null;
  }

  public int size() {
    return size;
  }

  /** A copy, for a walk that changes the list. */
  public List<T> snapshot() {
    List<T> members = new ArrayList<>(size);
    for (Entry<T> entry = first; entry != null; entry = entry.next) {
      members.add(entry.member);
    }
    return members;
  }
}
