apiVersion: apps/v1
kind: Deployment
metadata: {name: gateway, labels: {app.kubernetes.io/name: tertulia}}
spec:
  selector: {matchLabels: {app: gateway}}
  template:
    metadata: {labels: {app: gateway}}
    spec:
      containers:
        - name: tertulia
          args: [serve, --config, /etc/tertulia/tertulia.toml, --only, gateway]
          env:
            - {name: OTEL_SERVICE_NAME, value: gateway}
            - {name: TERTULIA_BUS__NATS, value: "tls://nats:4222"}
            - {name: TERTULIA_SERVICES__STORE, value: "store:7600"}
            - {name: TERTULIA_SERVICES__RECOGNITION, value: "models:7600"}
            - {name: TERTULIA_SERVICES__SYNTHESIS, value: "models:7600"}
            - {name: TERTULIA_SERVICES__PARSER, value: "models:7600"}
            - {name: TERTULIA_SERVICES__VISION, value: "models:7600"}
            - {name: TERTULIA_SERVICES__SPEAKER, value: "models:7600"}
          resources:
            requests: {cpu: "1", memory: 256Mi}
            limits: {cpu: "2", memory: 1Gi}
---
apiVersion: v1
kind: Service
metadata: {name: gateway}
spec:
  type: LoadBalancer
  selector: {app: gateway}
  ports: [{name: grpc, port: 7600}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: gateway}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: gateway}
  minReplicas: 2
  maxReplicas: 8
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: gateway}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: gateway}}
