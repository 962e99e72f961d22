"""Base kernels and the expression trees made from them."""
