"""Jobs, and the workers that they share. It knows nothing of kernels."""
