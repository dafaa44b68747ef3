"""One thin file a subcommand: read flags, call the library, write rows."""
