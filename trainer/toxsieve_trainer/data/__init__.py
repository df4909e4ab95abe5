"""Labelled rows and word vectors, from the files that people have."""
