"""How work runs: compiled kernels, the thread pool, progress and checkpoints."""
