# What the C++ SDK builds on, and a collector to read the SDKs' traces back from.
# GCC, CMake, Java, Maven and Go are the machine's own: Debian's are too old.
apt-get install -y -qq --no-install-recommends libgrpc++-dev libprotobuf-dev ninja-build \
    pkg-config protobuf-compiler protobuf-compiler-grpc >/dev/null
CGO_ENABLED=0 go run go.opentelemetry.io/collector/cmd/builder@v0.165.0 \
    --config .ci/install/collector.yaml
export PATH="$PATH:/opt/tertulia-collector"
