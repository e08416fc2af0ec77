"""One file a method: find a certificate, or say why there is none. Nothing here is trusted."""
