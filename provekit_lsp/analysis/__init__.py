"""The one API that the server and the command line call."""
