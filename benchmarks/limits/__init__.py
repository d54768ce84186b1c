"""How well learned limits tell a drop from an ordinary day. Run `python -m benchmarks.limits`."""
