"""pycocoevalcap 1.2, with the extra arguments of its best-known copies."""
