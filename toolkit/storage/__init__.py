"""Model files. docs/models.md gives their format, which every later release has to open."""
