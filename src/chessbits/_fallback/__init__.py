"""The pure-Python fallback of each kernel in cython/. It defines the interface of both."""
