"""What every layer uses: errors, settings, progress, paths and safe writes."""
