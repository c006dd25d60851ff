"""The front door: REST and gRPC faces over one dispatcher."""
