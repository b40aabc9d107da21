"""The web server: the console, its bridge to the services, and SPARQL over HTTP."""
