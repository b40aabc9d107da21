# What the gateways, the models and the store have in common.
apiVersion: apps/v1
kind: Deployment
metadata: {name: any}
spec:
  template:
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 25  # the pause below, then server.drain_seconds
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: tertulia
          image: tertulia
          ports: [{name: grpc, containerPort: 7600}]
          startupProbe: {grpc: {port: 7610}, periodSeconds: 2, failureThreshold: 150}
          readinessProbe: {grpc: {port: 7610}, periodSeconds: 2, timeoutSeconds: 2}
          livenessProbe: {grpc: {port: 7610}, periodSeconds: 10, timeoutSeconds: 5}
          lifecycle:
            preStop: {sleep: {seconds: 3}}  # until no new connection is routed here
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: configuration, mountPath: /etc/tertulia}
            - {name: access, mountPath: /access}
      volumes:
        - {name: configuration, configMap: {name: configuration}}
        - {name: access, secret: {secretName: access, defaultMode: 288}}  # r--r-----
