"""Feeds real files, whole and damaged, to everything that reads them."""
