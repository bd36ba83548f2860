"""Transcripts, their DNA, and the mapping between genome, transcript and protein."""
