"""The linear algebra of a Gaussian process, behind one interface."""
