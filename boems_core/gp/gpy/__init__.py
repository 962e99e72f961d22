"""Our models as GPy's."""
