"""From an estimate to its standard error, interval and p-value."""
