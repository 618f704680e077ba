"""The paper's model of a spectrum and a signal."""
