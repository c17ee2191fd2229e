"""The kinds of output that are scored. Each is a `Task`, listed in `choosing.TASKS`."""
