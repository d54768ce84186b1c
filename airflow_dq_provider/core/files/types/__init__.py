"""Reading numbers and times as people write them."""
