<?xml version="1.0" encoding="UTF-8"?>
<!-- Maven only fetches the SDK. The programs are compiled with javac. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>saekin</groupId>
  <artifactId>sdk-tests</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>com.couchbase.client</groupId>
      <artifactId>java-client</artifactId>
      <version>3.13.1</version>
    </dependency>
  </dependencies>
</project>
