"""The `tertulia` command. It imports only the subcommand that is run, so it starts quickly."""

import importlib
import os
import sys

COMMANDS = {
    "demo": "Play a spoken conversation through the gateway",
    "serve": "Run the mesh",
    "chat": "Hold a typed conversation",
    "talk": "Hold a conversation by microphone, loudspeaker and camera",
    "run": "Play a script as an edge client",
    "load": "Hold many conversations at a set pace, and report the latencies",
    "transcribe": "Write down what is said in audio files",
    "parse": "Turn lines of text into programs",
    "people": "List, enrol, identify, export and forget people",
    "calendar": "Import and export calendars, and link them to CalDAV servers",
    "memory": "Query, search, import, export and rebuild what it remembers",
    "scenario": "List, import, export and replay recorded conversations",
    "doctor": "Check the models, the audio devices, the port and the certificate",
    "backup": "Write the whole site to a zip file",
    "restore": "Bring a backup back",
    "devices": "Pair, list and revoke robots and other clients",
    "conformance": "Test a component or a service against the contract",
    "models": "List and download the models",
    "graph": "Export a conversation's dataflow graph",
}


def main() -> None:
    name, *arguments = sys.argv[1:] or ["--help"]
    if name in ("-h", "--help"):
        print("Usage: tertulia COMMAND [--help]\n\nAgents that hear, see, remember and act.\n")
        print("\n".join(f"  {command:12}{summary}" for command, summary in COMMANDS.items()))
    elif name == "--version":
        print(importlib.import_module("importlib.metadata").version("tertulia"))
    elif name in COMMANDS:
        _run(name, arguments)
    else:
        sys.exit(f"tertulia: there is no command {name!r}; see tertulia --help")


def _run(name: str, arguments: list[str]) -> None:
    import logging

    import typer

    import tertulia  # noqa: F401  (switches off the telemetry of libraries, before they load)
    from tertulia_client.rpc import Fault

    os.umask(0o077)  # a site's files hold what people said
    logging.basicConfig(format="tertulia: %(message)s")
    try:
        app = importlib.import_module(f"tertulia_gateway.commands.{name}").app
        sys.exit(app(arguments, prog_name=f"tertulia {name}", standalone_mode=False))
    except typer.Abort:
        sys.exit(130)
    except typer.TyperException as error:
        print(f"tertulia {name}: {error.format_message()}", file=sys.stderr)
        sys.exit(2)
    except Fault as fault:
        sys.exit(f"tertulia: {' '.join(str(fault).split())}")
    except UnicodeEncodeError as error:
        sys.exit(f"tertulia: {error.object[:200]!a} is not {error.encoding.upper()} text")
    except OSError as error:
        sys.exit(f"tertulia: {error.filename or name}: {error.strerror or error}")
