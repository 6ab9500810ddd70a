"""The academic vocabulary: terms, marks, transcripts, settings, regulations and standing."""
