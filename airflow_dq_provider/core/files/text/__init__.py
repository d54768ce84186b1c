"""The formats that are read as text: CSV, JSON and xlsx."""
