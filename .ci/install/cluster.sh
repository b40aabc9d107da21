# NATS, and what checks deploy/: a Kubernetes API server with its etcd, kubectl and Compose.
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq nats-server >/dev/null
if [ ! -x /opt/tertulia-cluster/bin/kube-apiserver ]; then
    micromamba create -y -q -p /opt/tertulia-cluster -c conda-forge \
        kubernetes-server kubernetes-client etcd docker-compose
fi
export PATH="$PATH:/usr/sbin:/opt/tertulia-cluster/bin"
