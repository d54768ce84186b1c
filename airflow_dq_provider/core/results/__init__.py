"""What a run found: the summary, its text and its pages."""
