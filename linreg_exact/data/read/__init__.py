"""Files and other libraries' frames, read into our own frames."""
