# docs/deployment.md explains these manifests, and the two secrets that they need.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: shapewise

resources:
  - namespace.yaml
  - gateway.yaml
  - parts/action
  - parts/boundary
  - parts/descriptor
  - parts/detection
  - parts/facade-parser
  - parts/mesh-retrieval
  - parts/symmetry
  - parts/short
  - parts/training
  - redis.yaml
  - network-policy.yaml

patches:
  - path: shapewise-pod.yaml
    target: {kind: Deployment, labelSelector: app.kubernetes.io/name=shapewise}

images:
  - {name: shapewise, newTag: 0.1.0}

configMapGenerator:
  - name: settings
    literals:
      - SHAPEWISE_GRACE_SECONDS=25
      - >-
        SHAPEWISE_SERVICE_ADDRESSES={"action": "action-host:50051",
        "boundary": "boundary-host:50051",
        "descriptor": "descriptor-host:50051", "detection": "detection-host:50051",
        "facade-parser": "facade-parser-host:50051",
        "mesh-retrieval": "mesh-retrieval-host:50051", "symmetry": "symmetry-host:50051"}
