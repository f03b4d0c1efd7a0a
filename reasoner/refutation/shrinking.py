def minimal(obstruction, seconds):
    return obstruction
