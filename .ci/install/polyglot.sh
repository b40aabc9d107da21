# The toolchains of the Java and C++ SDKs, and a Jaeger to read their traces back from.
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    cmake g++ libgrpc++-dev libprotobuf-dev maven ninja-build pkg-config \
    protobuf-compiler protobuf-compiler-grpc >/dev/null
if [ ! -x /opt/tertulia-polyglot/bin/jaeger-all-in-one ]; then
    # The first release that takes OTLP is by far the quickest to compile.
    (
        export PATH="$PATH:/usr/local/go/bin" CGO_ENABLED=0
        jaeger=github.com/jaegertracing/jaeger@v1.35.2
        go mod download "$jaeger"
        cd "$(go env GOMODCACHE)/$jaeger"
        go build -gcflags='all=-N -l -dwarf=false' -ldflags='-s -w' \
            -o /opt/tertulia-polyglot/bin/jaeger-all-in-one ./cmd/all-in-one
    )
fi
export PATH="$PATH:/opt/tertulia-polyglot/bin"
