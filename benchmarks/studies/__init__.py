"""Long simulations. Each module rewrites its tables in the docs when run."""
