"""Reading what earlier releases stored. Each module turns its formats into the current one."""
