"""What stands beside the kernel search: the optimizer for ordinary spaces, tuning and teaching."""
