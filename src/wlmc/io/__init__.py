"""Users' tables: read as text, interpreted a column at a time, and written back unchanged."""
