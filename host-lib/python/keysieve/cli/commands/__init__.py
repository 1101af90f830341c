"""One module for each command, with a click object named `command`."""
