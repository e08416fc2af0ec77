"""What the text formats share: bytes, numbers, tokens, grammars and tables."""
