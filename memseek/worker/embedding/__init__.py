"""Vectors for records and for words."""
