"""The walk-through on small inputs with known truth, and the warming of kernels on them."""
