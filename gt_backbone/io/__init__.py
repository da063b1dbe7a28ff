"""Files and tables to graphs, and back."""
