"""The real worker on an embedded broker, with nothing to install or start."""
