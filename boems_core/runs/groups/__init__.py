"""Many series at once: each with a search of its own, and all in one run. One that fails does not stop the rest."""
