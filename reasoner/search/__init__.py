"""Look for evidence. Nothing here is trusted: the kernel checks what it finds."""
