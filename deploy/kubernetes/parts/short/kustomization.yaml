apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../worker]
namePrefix: short-
labels: [{pairs: {shapewise/part: short}, includeSelectors: true}]
