"""Who someone is: voices as vectors, stored templates, and matching them with faces."""
