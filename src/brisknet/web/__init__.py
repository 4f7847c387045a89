"""The page of `brisknet draw`, and the local server behind it. They need the draw extra."""
