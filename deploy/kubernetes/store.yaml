apiVersion: apps/v1
kind: Deployment
metadata: {name: store, labels: {app.kubernetes.io/name: tertulia}}
spec:
  replicas: 1
  strategy: {type: Recreate}  # one process owns the data
  selector: {matchLabels: {app: store}}
  template:
    metadata: {labels: {app: store}}
    spec:
      containers:
        - name: tertulia
          args: [serve, --config, /etc/tertulia/tertulia.toml, --only, store]
          env:
            - {name: OTEL_SERVICE_NAME, value: store}
            - {name: TERTULIA_SERVICES__VISION, value: "models:7600"}
            - {name: TERTULIA_SERVICES__SPEAKER, value: "models:7600"}
          resources:
            requests: {cpu: "500m", memory: 512Mi}
            limits: {cpu: "2", memory: 2Gi}
          volumeMounts: [{name: data, mountPath: /data}]
      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 20Gi}}
---
apiVersion: v1
kind: Service
metadata: {name: store}
spec:
  selector: {app: store}
  ports: [{name: grpc, port: 7600}]
