"""What a phonetician measures of a voice: pitch, formants, speaking rate and voice quality."""
