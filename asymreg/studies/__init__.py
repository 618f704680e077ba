"""Studies that join the layers: convergence, comparison and simulation."""
