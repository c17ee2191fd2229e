"""Scene graphs: what SPICE reads in a caption, and the scoring of graphs made elsewhere."""

from capscore._spice.tuples import SceneGraph
from capscore.tasks.graphs import scene_graph, score_graphs

__all__ = ["SceneGraph", "scene_graph", "score_graphs"]
