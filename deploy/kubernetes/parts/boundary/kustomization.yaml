apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../host]
namePrefix: boundary-
labels: [{pairs: {shapewise/part: boundary}, includeSelectors: true}]
