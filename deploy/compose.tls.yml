# TLS on both ports: docker compose -f docker-compose.yml -f deploy/compose.tls.yml up -d
# User 10001 must be able to read both files.
services:
  gateway:
    environment:
      SHAPEWISE_TLS_CERTIFICATE: /run/secrets/certificate
      SHAPEWISE_TLS_KEY: /run/secrets/key
    secrets: [certificate, key]

secrets:
  certificate:
    file: ${TLS_CERTIFICATE:?the path of the PEM certificate chain}
  key:
    file: ${TLS_KEY:?the path of its PEM key}
