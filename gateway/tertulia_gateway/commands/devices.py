"""tertulia devices"""

import socket
from pathlib import Path
from typing import Annotated, Literal

import typer

from tertulia_client import v1
from tertulia_client.pairing import Pairing, is_loopback
from tertulia_gateway.access.files import write_private
from tertulia_gateway.commands.site import Site, new_app, with_site
from tertulia_gateway.settings import ServerSettings

app = new_app("Pair, list and revoke robots and other clients.")


@app.command()
@with_site
async def add(
    site: Site,
    name: str,
    role: Literal["device", "component", "admin"] = "device",
    address: Annotated[str, typer.Option(help="HOST:PORT at which it reaches the server.")] = "",
    output: Annotated[Path | None, typer.Option(help="Write the pairing to this file.")] = None,
) -> None:
    """Print a pairing: the address, a new token and the certificate. Copy it to the device."""
    running = site.running("gateway")
    listen = (
        running.address if running else site.settings().section("server", ServerSettings).listen
    )
    tls = bool(running and running.tls) or not all(map(is_loopback, (address or listen).split(",")))
    host, _, port = listen.rpartition(":")
    if tls and host in ("0.0.0.0", "[::]", "localhost") and not site.connect:
        host = socket.gethostname()
    devices = await site.service(v1.DeviceService)
    device = v1.Device(name=name, role=f"ROLE_{role.upper()}")
    added = await devices.add_device(v1.AddDeviceRequest(device=device))
    address = address or f"{host}:{port}"
    pairing = Pairing(address, added.token, tls, added.certificate, added.server_name)
    if output:
        write_private(output, pairing.to_json())
        site.print({"file": str(output)}, f"Copy {output} to {name}, and --connect with it there.")
    else:
        print(pairing.to_json())


@app.command("list")
@with_site
async def list_devices(site: Site) -> None:
    """List the paired devices."""
    devices = await site.service(v1.DeviceService)
    for device in (await devices.list_devices(v1.ListDevicesRequest())).devices:
        role = v1.Role.Name(device.role).removeprefix("ROLE_").lower()
        site.print({"name": device.name, "role": role}, f"{device.name}\t{role}")


@app.command()
@with_site
async def revoke(site: Site, name: str) -> None:
    """Refuse a device's token from now on, and end its conversations."""
    devices = await site.service(v1.DeviceService)
    await devices.revoke_device(v1.RevokeDeviceRequest(name=name))
    site.print({"revoked": name}, f"Revoked {name}.")
