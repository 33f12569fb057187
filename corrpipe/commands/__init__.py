"""What each command does, one module a command. `cli` reads the flags and prints."""
