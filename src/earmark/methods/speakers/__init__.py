"""Who is speaking: an embedding of the voice, and a probability model of such embeddings."""
