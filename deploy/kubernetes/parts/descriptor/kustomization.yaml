apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../host]
namePrefix: descriptor-
labels: [{pairs: {shapewise/part: descriptor}, includeSelectors: true}]
