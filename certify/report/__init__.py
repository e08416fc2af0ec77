"""Results as JSON, as pictures and, where `display` has no wording for them, as text."""
