apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../host]
namePrefix: mesh-retrieval-
labels: [{pairs: {shapewise/part: mesh-retrieval}, includeSelectors: true}]
