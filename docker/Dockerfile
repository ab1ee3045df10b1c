# Run from the repository's root: docker build -f docker/Dockerfile -t saekin .
ARG BASE=debian:bookworm-slim

# GCC runs make to link on several cores.
FROM ${BASE} AS build
RUN apt-get update \
 && apt-get install -y --no-install-recommends \
      g++ make cmake ninja-build libabsl-dev libasio-dev libboost-dev libcli11-dev libcsv-dev libedit-dev \
      libfmt-dev libisal-dev liblzma-dev libsimdjson-dev libspdlog-dev libssl-dev libtomlplusplus-dev \
      libutf8proc-dev libxxhash-dev nlohmann-json3-dev prometheus-cpp-dev zlib1g-dev
WORKDIR /source
COPY CMakeLists.txt CMakePresets.json ./
COPY protocol protocol
COPY storage storage
COPY server server
COPY client client
COPY cli cli
COPY bench bench
COPY packaging packaging
COPY docs/examples docs/examples
RUN bench/build-profiled -DSAEKIN_BUILD_BENCHMARKS=OFF \
 && cmake --install build/profiled --prefix /installed --strip

# The user `memcache`, the alias `memcached`, the entrypoint and BusyBox's `nc` match memcached's images.
FROM ${BASE}
RUN apt-get update \
 && apt-get install -y --no-install-recommends \
      libabsl20220623 libcsv3 libedit2 libisal2 libprometheus-cpp-core1.0 libsimdjson14 libspdlog1.10 \
      libssl3 libtomlplusplus3 libutf8proc2 busybox \
 && apt-get clean && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 11211 --user-group --no-create-home --shell /usr/sbin/nologin memcache \
 && install -d -o 11211 -g 11211 -m 700 /data \
 && ln -s saekin /usr/local/bin/memcached \
 && ln -s /bin/busybox /usr/local/bin/nc
COPY --from=build /installed/bin/ /usr/local/bin/
COPY docker/saekin-health /usr/local/bin/
COPY docker/entrypoint /usr/local/bin/docker-entrypoint.sh
USER 11211:11211
# Clients cannot reach a container's loopback, so listen on all addresses. -l overrides this.
ENV SAEKIN_DEFAULT_LISTEN=*
# To use this volume, pass --data-dir /data.
VOLUME /data
EXPOSE 11211
# The start period is long because the server loads its data folder before it listens.
HEALTHCHECK --interval=10s --timeout=6s --start-period=5m CMD ["saekin-health"]
ENTRYPOINT ["docker-entrypoint.sh"]
