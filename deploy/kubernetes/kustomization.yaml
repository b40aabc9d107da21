# Needs the secret `access`: see docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tertulia
resources: [namespace.yaml, gateway.yaml, models.yaml, store.yaml, nats.yaml]
configMapGenerator:
  - name: configuration
    files: [tertulia.toml, nats.conf]
images:
  - {name: tertulia, newTag: 0.1.0}
patches:
  - path: every-process.yaml
    target: {kind: Deployment, labelSelector: app.kubernetes.io/name=tertulia}
