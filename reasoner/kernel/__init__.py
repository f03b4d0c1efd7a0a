"""Rules and witnesses: a verdict rests on this package and on those below it."""
