"""METEOR 1.5."""

from capscore.compat.pycocoevalcap.meteor.meteor import Meteor

__all__ = ["Meteor"]
