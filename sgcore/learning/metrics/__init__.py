"""How far estimates are from the truth: in pose, in structure, and in what they say of their own doubt."""
