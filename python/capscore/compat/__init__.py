"""Stand-ins for other evaluation packages, with their interfaces and their numbers."""
