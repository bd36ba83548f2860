"""Scores along the genome: saturation, summaries and exported files."""
