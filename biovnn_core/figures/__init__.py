"""Table in, Plotly figure or pyvis network out."""
