"""The same features, as a skilled user of each other tool would write them."""
