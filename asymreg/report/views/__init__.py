"""One module for each type of result. `asymreg.report.blocks` says how to write one."""
