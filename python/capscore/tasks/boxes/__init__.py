"""What the tasks with boxes share: their files, their coordinates, and the doubts about those."""
