spring.main.banner-mode: off
orders: {host: localhost, port: 7000, count: 20}
---
spring.config.activate.on-profile: server
nm4j:
  tcp.port: ${orders.port}
  rsocket.server.service: orders
---
spring.config.activate.on-profile: client
nm4j.rsocket.clients.orders.address: nm4j://${orders.host}:${orders.port}/orders
