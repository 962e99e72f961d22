"""From fitted models to forecasts, their checks and their explanations."""
