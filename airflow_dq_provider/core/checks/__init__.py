"""Building checks from what the user wrote: objects, dicts, check files and payloads."""
