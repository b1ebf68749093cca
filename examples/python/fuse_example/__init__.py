"""Schemes that are written with fuse: the modules `conduction` and `soil`."""
