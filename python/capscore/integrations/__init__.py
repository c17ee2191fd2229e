"""capscore in training frameworks. Each module imports its framework, and nothing imports them."""

import os

__all__ = ["EVALUATE_MODULE"]

# What to give `evaluate.load`.
EVALUATE_MODULE = os.path.join(os.path.dirname(os.path.abspath(__file__)), "captions.py")
