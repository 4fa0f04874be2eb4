"""Reads and checks catalogs. Needs no database."""

from memseek.catalog.errors import CatalogError
from memseek.catalog.loading import load_catalog, parse_catalog, read_files
from memseek.catalog.models.catalog import Catalog, Definition

__all__ = ["Catalog", "CatalogError", "Definition", "load_catalog", "parse_catalog", "read_files"]
