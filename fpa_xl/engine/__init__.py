"""The audit itself: no files, cells or clock."""
