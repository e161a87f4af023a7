"""The woman's own pages, under /me/. She is no Django user, and reaches only her own pregnancy."""
