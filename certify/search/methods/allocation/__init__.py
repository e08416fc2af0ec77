"""The methods `heskes` and `sharp`."""
