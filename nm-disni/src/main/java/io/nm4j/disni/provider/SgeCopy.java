package io.nm4j.disni.provider;

import com.ibm.disni.verbs.IbvSge;
import com.ibm.disni.verbs.SVCPostSend;
import java.io.IOException;
import java.util.List;

/** A call's own copy of a scatter/gather entry. Owned by the thread that uses the call. */
final class SgeCopy extends IbvSge implements SVCPostSend.SgeMod {
  private SgeCopy(IbvSge original) {
    addr = original.getAddr();
    length = original.getLength();
    lkey = original.getLkey();
  }

  static SgeCopy[] copyOf(List<IbvSge> originals, int max) throws IOException {
    if (originals.size() > max) {
      throw new IOException(
          "a request has %d buffers, and its queue pair takes %d; raise maxSge"
              .formatted(originals.size(), max));
    }
    return originals.stream().map(SgeCopy::new).toArray(SgeCopy[]::new);
  }
}
