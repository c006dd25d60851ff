apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../host]
namePrefix: action-
labels: [{pairs: {shapewise/part: action}, includeSelectors: true}]
