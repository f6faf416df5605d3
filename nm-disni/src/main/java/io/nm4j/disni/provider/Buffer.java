package io.nm4j.disni.provider;

import com.ibm.disni.verbs.IbvSge;
import com.ibm.disni.verbs.SVCPostSend;
import java.io.IOException;
import java.util.List;

/** A call's own copy of a scatter/gather entry. Owned by the thread that uses the call. */
final class Buffer extends IbvSge implements SVCPostSend.SgeMod {
  private Buffer(IbvSge original) {
    addr = original.getAddr();
    length = original.getLength();
    lkey = original.getLkey();
  }

  static Buffer[] copyOf(List<IbvSge> originals, int most) throws IOException {
    if (originals.size() > most) {
      throw new IOException(
          "a request has %d buffers, and its queue pair takes %d; raise maxSge"
              .formatted(originals.size(), most));
    }
    return originals.stream().map(Buffer::new).toArray(Buffer[]::new);
  }
}
