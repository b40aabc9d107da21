"""DeviceService."""

from tertulia.mesh.registry import Registry
from tertulia_client import v1
from tertulia_client.rpc import invalid
from tertulia_gateway.access.certificate import Certificate
from tertulia_gateway.access.tokens import Tokens


class Devices:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._tokens = registry.get(Tokens)

    async def add_device(self, request: v1.AddDeviceRequest) -> v1.AddDeviceResponse:
        if request.device.role not in v1.Role.values():
            raise invalid("there is no such role")
        certificate = self._registry.get(Certificate)
        return v1.AddDeviceResponse(
            token=self._tokens.add(request.device.name, request.device.role or v1.ROLE_DEVICE),
            certificate=certificate.pem,
            server_name=certificate.server_name,
        )

    async def list_devices(self, request: v1.ListDevicesRequest) -> v1.ListDevicesResponse:
        devices = [v1.Device(name=each.name, role=each.role) for each in self._tokens.devices()]
        return v1.ListDevicesResponse(devices=devices)

    async def revoke_device(self, request: v1.RevokeDeviceRequest) -> v1.RevokeDeviceResponse:
        self._tokens.revoke(request.name)
        return v1.RevokeDeviceResponse()
