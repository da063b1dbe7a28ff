"""The snapshot of a graph, who is who in it, its clustering, and results with their stored form."""
