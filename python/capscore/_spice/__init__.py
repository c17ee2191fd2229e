"""SPICE's rules: from text, through parse trees, to tuples."""
