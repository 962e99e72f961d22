"""How the user's target becomes what the Gaussian process sees, and back."""
