package io.nm4j.rsocket;

/** Follows the frames of one stream, to know when it has ended. Guarded by its owner's lock. */
final class StreamState {
  private final int requestType;
  private boolean requesterOpen = true;
  private boolean responderOpen;

  StreamState(int requestType) {
    this.requestType = requestType;
    responderOpen = requestType != FrameHeader.FIRE_AND_FORGET;
  }

  /** Takes the header of each frame, the request included. Returns whether the stream has ended. */
  boolean endsWith(byte[] header, boolean fromRequester) {
    int type = FrameHeader.type(header);
    if (type == FrameHeader.ERROR || type == FrameHeader.CANCEL) {
      // A responder's cancel stops only what it receives.
      requesterOpen = false;
      responderOpen &= type == FrameHeader.CANCEL && !fromRequester;
    } else if ((type == FrameHeader.PAYLOAD || FrameHeader.isRequest(type))
        && !FrameHeader.has(header, FrameHeader.FOLLOWS)) {
      boolean complete = FrameHeader.has(header, FrameHeader.COMPLETE);
      if (fromRequester) {
        requesterOpen &= requestType == FrameHeader.REQUEST_CHANNEL && !complete;
      } else {
        responderOpen &= requestType != FrameHeader.REQUEST_RESPONSE && !complete;
      }
    }
    return !requesterOpen && !responderOpen;
  }
}
