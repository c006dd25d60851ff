"""Every figure in docs/benchmarks.md, and the commands that rebuild the shipped models."""
