apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../worker]
namePrefix: training-
labels: [{pairs: {shapewise/part: training}, includeSelectors: true}]
