"""Which columns are the time, the inputs and the target."""
