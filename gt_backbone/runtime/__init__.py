"""What every job needs: compiled kernels, seeds, workers, progress, limits and argument checks."""
