"""One function per command: options in, one library call. Heavy imports wait until a command runs."""
