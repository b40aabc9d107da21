"""Real `tertulia` processes: services by address, traces across them, signals and restarts."""

import asyncio
import json
import signal
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
import soundfile
from opentelemetry.proto.collector.metrics.v1 import metrics_service_pb2, metrics_service_pb2_grpc
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2, trace_service_pb2_grpc

from tertulia_client import v1
from tertulia_client.conversation import Conversation
from tertulia_client.rpc import Fault, Remote
from tests.harness import Mesh, rows, serving
from tests.speaking import RATE, spoken


class Collector:
    """Takes OTLP, as a tracing back end does."""

    def __init__(self):
        self.spans, self.metrics, self.received = [], set(), b""

    def Export(self, request, context):
        self.received += request.SerializeToString()
        if isinstance(request, trace_service_pb2.ExportTraceServiceRequest):
            for resource in request.resource_spans:
                names = {a.key: a.value.string_value for a in resource.resource.attributes}
                for scope in resource.scope_spans:
                    self.spans += [(names["service.name"], span) for span in scope.spans]
            return trace_service_pb2.ExportTraceServiceResponse()
        for resource in request.resource_metrics:
            self.metrics |= {m.name for scope in resource.scope_metrics for m in scope.metrics}
        return metrics_service_pb2.ExportMetricsServiceResponse()


@pytest.fixture
def collector(monkeypatch):
    server, collector = grpc.server(ThreadPoolExecutor(1)), Collector()
    trace_service_pb2_grpc.add_TraceServiceServicer_to_server(collector, server)
    metrics_service_pb2_grpc.add_MetricsServiceServicer_to_server(collector, server)
    port = server.add_insecure_port("127.0.0.1:0")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"http://127.0.0.1:{port}")
    server.start()
    yield collector
    server.stop(None)


async def test_each_turn_is_one_trace_across_three_processes(tmp_path, collector, monkeypatch):
    site, script = tmp_path / "site", tmp_path / "script.jsonl"
    soundfile.write(tmp_path / "ask.wav", await spoken("Where do I live?"), RATE)
    steps = [{"text": "I live in Quito."}, {"audio": "ask.wav"}]
    script.write_text("\n".join(json.dumps({"speaker": "Zenobia", **step}) for step in steps))
    models = "recognition,synthesis,parser,store"
    with serving(site, "--only", models, OTEL_SERVICE_NAME="services") as services:
        elsewhere = {f"TERTULIA_SERVICES__{n.upper()}": services.address for n in models.split(",")}
        with serving(
            site, "--only", "gateway", OTEL_SERVICE_NAME="gateway", **elsewhere
        ) as gateway:
            monkeypatch.setenv("OTEL_SERVICE_NAME", "client")
            told, asked = rows("run", script, "--consent", "given", "--data", site)
    assert "Quito" in asked["reply"]
    assert told["trace_id"] != asked["trace_id"]
    trace = [(name, s) for name, s in collector.spans if s.trace_id.hex() == asked["trace_id"]]
    assert {
        ("client", "client.turn"),
        ("gateway", "turn"),
        ("gateway", "component consent"),
        ("services", "RecognitionService/Recognize"),
        ("services", "ParsingService/Parse"),
        ("services", "ExecutionService/Plan"),
        ("services", "ExecutionService/Commit"),
        ("services", "SynthesisService/Synthesize"),
        ("services", "RecordingService/Record"),
    } <= {(name, span.name) for name, span in trace}
    known = {span.span_id for _, span in trace}
    assert [span.name for _, span in trace if span.parent_span_id not in known] == ["client.turn"]
    assert {"tertulia.turn.latency", "tertulia.queue.depth"} <= collector.metrics
    assert b"zenobia" not in collector.received.lower()
    assert b"quito" not in collector.received.lower()
    assert services.log == gateway.log == ""


async def test_a_call_that_is_cancelled_midway_ends_its_spans_and_logs_nothing(tmp_path, collector):
    with serving(tmp_path, "--only", "gateway") as server:
        async with Remote(server.pairing) as remote:
            with pytest.raises(TimeoutError):
                async with Conversation(remote, output=v1.OUTPUT_TEXT) as conversation:
                    await conversation.ask(program="(Greet)")
                    await asyncio.wait_for(anext(aiter(conversation)), 0.1)
    [call] = [span for _, span in collector.spans if span.name == "GatewayService/Converse"]
    assert call.attributes[0].value.int_value == grpc.StatusCode.CANCELLED.value[0]
    assert server.log == ""


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
async def test_every_acknowledged_turn_is_there_after_a_stop(tmp_path, stop):
    (tmp_path / "tertulia.toml").write_text('[components]\nclumsy = "clumsy:Clumsy"')
    (tmp_path / "clumsy.py").write_text(
        "from tertulia.mesh.components import Component\n"
        "class Clumsy(Component):\n"
        "    def __init__(self, name, session):\n"
        "        super().__init__(name, session)\n"
        "        session.registry.on_close(lambda: 1 / 0)\n"
    )
    options = {"output": v1.OUTPUT_TEXT, "consent_given": True}
    with serving(tmp_path, "--only", "gateway,store") as server:
        async with Remote(server.pairing) as remote:
            with pytest.raises(Fault):
                async with Conversation(remote, "Ann", patience=0, **options) as conversation:
                    await conversation.ask("I live in Quito.")
                    server.process.send_signal(stop)
                    await anext(aiter(conversation))
    assert server.process.returncode == (0 if stop == signal.SIGTERM else -stop)
    (tmp_path / "tertulia.toml").unlink()
    async with Mesh(tmp_path) as mesh:
        listing = mesh.service(v1.RecordingService).list_scenarios(v1.ListScenariosRequest())
        assert [each.scenario.id async for each in listing] == [conversation.id]
        async with mesh.conversation() as later:
            assert "Quito" in (await later.ask("Where do I live?")).reply.text
