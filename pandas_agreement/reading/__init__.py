"""From a DataFrame to encoded ratings: layout, scale and checks."""
