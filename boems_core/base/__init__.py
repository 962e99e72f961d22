"""What every layer uses: errors, limits, seeds and declared settings."""
