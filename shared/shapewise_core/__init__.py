"""What every service shares: readers, kernels, learners and the runtime that hosts them."""
