"""tertulia graph"""

from pathlib import Path
from typing import Annotated

import typer

from tertulia.dataflow.picture import draw
from tertulia_client import v1
from tertulia_client.rpc import invalid
from tertulia_gateway.commands.site import Site, new_app, with_site

app = new_app()


@app.command()
@with_site
async def graph(
    site: Site,
    conversation: Annotated[str, typer.Argument(help="The id of a conversation.")],
    file: Annotated[Path, typer.Argument(help="A picture (.svg) or a tertulia.v1.Graph (.binpb).")],
) -> None:
    """Export the dataflow graph of a stored conversation."""
    kind = file.suffix.lower()
    if kind not in (".svg", ".binpb", ".pb"):
        raise invalid(f"{file}: the name must end in .svg for a picture, or .binpb for protobuf")
    executor = await site.service(v1.ExecutionService)
    request = v1.ReadGraphRequest(conversation_id=conversation)
    turns = [each.extension async for each in executor.read_graph(request)]
    whole = v1.Graph(conversation_id=conversation, extensions=turns)
    file.write_bytes(draw(turns).encode() if kind == ".svg" else whole.SerializeToString())
    nodes = sum(len(turn.nodes) for turn in turns)
    row = {"file": str(file), "turns": len(turns), "nodes": nodes}
    site.print(row, f"Wrote {file}: {len(turns)} turns, {nodes} nodes.")
