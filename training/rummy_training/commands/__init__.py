"""One module for each subcommand of `rummy`, each with `main(argv) -> int`."""
