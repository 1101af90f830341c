"""The benchmarks behind `keysieve bench`. They are not part of the Python API."""
