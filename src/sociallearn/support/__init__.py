"""What every room needs: errors, safe files, TOML settings, progress and compilation."""
