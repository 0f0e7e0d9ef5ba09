"""What the compiled kernels stand on: lazy compilation, disk caches, hash tables and threads."""
