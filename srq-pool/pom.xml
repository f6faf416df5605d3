<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.nm4j</groupId>
    <artifactId>nm4j-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>srq-pool</artifactId>
  <description>The shared receive queue, its buffers and its completion channel</description>

  <dependencies>
    <dependency>
      <groupId>io.nm4j</groupId>
      <artifactId>nm-verbs</artifactId>
    </dependency>
    <dependency>
      <groupId>io.nm4j</groupId>
      <artifactId>nm-core</artifactId>
    </dependency>
    <dependency>
      <groupId>io.nm4j</groupId>
      <artifactId>nm-soft-hca</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
