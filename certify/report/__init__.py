"""All wording, JSON and plots."""
