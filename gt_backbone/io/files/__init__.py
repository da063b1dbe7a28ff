"""The one reader: a file becomes cells, the cells a table, and the table links."""
