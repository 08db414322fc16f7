"""From estimates and encoded ratings to labelled frames."""
