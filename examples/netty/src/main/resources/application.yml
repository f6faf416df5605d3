# Without this line the same program runs over TCP.
nm4j.netty: all

# To serve other hosts, remove the two addresses, and set NM4J_SECRET on both sides.
server: {address: 127.0.0.1, port: 8080}
spring.grpc.server: {address: 127.0.0.1, port: 9090, health.enabled: false}
---
spring:
  config.activate.on-profile: client
  main.web-application-type: none
  grpc.server.enabled: false
