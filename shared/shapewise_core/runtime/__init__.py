"""What turns a library into a service: gRPC host, store, registry, cache and jobs."""
