apiVersion: apps/v1
kind: Deployment
metadata: {name: nats}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector: {matchLabels: {app: nats}}
  template:
    metadata: {labels: {app: nats}}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: nats
          image: nats:2.15-alpine
          args: [--config, /etc/tertulia/nats.conf]
          ports: [{name: client, containerPort: 4222}]
          readinessProbe: {httpGet: {path: /healthz, port: 8222}, periodSeconds: 2}
          livenessProbe: {httpGet: {path: /healthz, port: 8222}, periodSeconds: 10}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {cpu: "1", memory: 512Mi}
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: configuration, mountPath: /etc/tertulia}
            - {name: access, mountPath: /access}
      volumes:
        - {name: configuration, configMap: {name: configuration}}
        - name: access
          secret:
            secretName: access
            defaultMode: 288  # r--r-----
            items: [{key: certificate.pem, path: certificate.pem}, {key: key.pem, path: key.pem}]
---
apiVersion: v1
kind: Service
metadata: {name: nats}
spec:
  selector: {app: nats}
  ports: [{name: client, port: 4222}]
