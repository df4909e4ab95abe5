"""`toxsieve serve`: our own API, a drop-in for Perspective's, and a page to try them on."""

from toxsieve.http.server import serve

__all__ = ["serve"]
