"""What a fitted model says, in parts, pictures and sentences, and where it fails."""
