"""What a rule sees: fields, casts, values, comparisons and the measures that it can ask for."""
