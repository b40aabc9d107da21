apiVersion: apps/v1
kind: Deployment
metadata: {name: models, labels: {app.kubernetes.io/name: tertulia}}
spec:
  selector: {matchLabels: {app: models}}
  template:
    metadata: {labels: {app: models}}
    spec:
      containers:
        - name: tertulia
          args: [serve, --config, /etc/tertulia/tertulia.toml, --only, "recognition,synthesis,parser,vision,speaker"]
          env:
            - {name: OTEL_SERVICE_NAME, value: models}
          resources:
            requests: {cpu: "2", memory: 1Gi}
            limits: {cpu: "2", memory: 2Gi}
---
apiVersion: v1
kind: Service
metadata: {name: models}
spec:
  clusterIP: None  # the name gives every replica, and the gateways balance over them
  selector: {app: models}
  ports: [{name: grpc, port: 7600}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: models}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: models}
  minReplicas: 2
  maxReplicas: 16
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: models}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: models}}
