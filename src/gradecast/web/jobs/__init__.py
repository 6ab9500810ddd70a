"""Long work, done by a worker process and watched from a page."""
