# NATS, and what checks deploy/: a Kubernetes API server with its etcd, kubectl and Compose.
if [ ! -x /opt/tertulia-cluster/bin/kube-apiserver ]; then
    micromamba create -y -q -p /opt/tertulia-cluster -c conda-forge \
        kubernetes-server kubernetes-client etcd docker-compose
fi
# The release that deploy/ names. Debian's is years older.
CGO_ENABLED=0 GOBIN=/opt/tertulia-nats go install github.com/nats-io/nats-server/v2@v2.15.4
export PATH="/opt/tertulia-nats:$PATH:/opt/tertulia-cluster/bin"
