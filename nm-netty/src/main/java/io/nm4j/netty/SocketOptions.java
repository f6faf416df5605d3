package io.nm4j.netty;

import java.net.Socket;

/**
 * A channel's socket options, in the form in which Netty's configuration reads them. It is never
 * connected. The real socket belongs to the node, and is closed unless it carries the data. Safe
 * for any thread.
 */
@SuppressWarnings("UnsynchronizedOverridesSynchronized")
final class SocketOptions extends Socket {
  private static final int BUFFER_BYTES = 256 << 10;

  private volatile int receiveBufferSize = BUFFER_BYTES;
  private volatile int sendBufferSize = BUFFER_BYTES;
  private volatile int linger = -1;
  private volatile int trafficClass;
  private volatile boolean keepAlive;
  private volatile boolean reuseAddress;
  private volatile boolean noDelay = true;

  @Override
  public int getReceiveBufferSize() {
    return receiveBufferSize;
  }

  @Override
  public void setReceiveBufferSize(int value) {
    receiveBufferSize = positive(value, "SO_RCVBUF");
  }

  @Override
  public int getSendBufferSize() {
    return sendBufferSize;
  }

  @Override
  public void setSendBufferSize(int value) {
    sendBufferSize = positive(value, "SO_SNDBUF");
  }

  @Override
  public int getTrafficClass() {
    return trafficClass;
  }

  @Override
  public void setTrafficClass(int value) {
    trafficClass = value;
  }

  @Override
  public boolean getKeepAlive() {
    return keepAlive;
  }

  @Override
  public void setKeepAlive(boolean value) {
    keepAlive = value;
  }

  @Override
  public boolean getReuseAddress() {
    return reuseAddress;
  }

  @Override
  public void setReuseAddress(boolean value) {
    reuseAddress = value;
  }

  @Override
  public boolean getTcpNoDelay() {
    return noDelay;
  }

  @Override
  public void setTcpNoDelay(boolean value) {
    noDelay = value;
  }

  @Override
  public int getSoLinger() {
    return linger;
  }

  @Override
  public void setSoLinger(boolean on, int seconds) {
    linger = on ? seconds : -1;
  }

  private static int positive(int value, String option) {
    if (value <= 0) {
      throw new IllegalArgumentException(option + " is " + value + ", and must be positive");
    }
    return value;
  }
}
