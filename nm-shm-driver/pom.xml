<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.nm4j</groupId>
    <artifactId>nm4j-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>nm-shm-driver</artifactId>
  <description>The shared-memory driver, for peers on one host</description>

  <dependencies>
    <dependency>
      <groupId>io.nm4j</groupId>
      <artifactId>nm-native</artifactId>
    </dependency>
    <dependency>
      <groupId>io.nm4j</groupId>
      <artifactId>nm-core</artifactId>
    </dependency>
  </dependencies>
</project>
