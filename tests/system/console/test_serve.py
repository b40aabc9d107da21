import json

import httpx
from websockets.sync.client import connect

from tests.harness import serving


def test_serve_gives_the_link_logs_no_secret_and_stops_with_a_conversation_open(tmp_path):
    with serving(tmp_path, "--console", "127.0.0.1:0") as server:
        token, query = server.pairing.token, {"query": 'ASK { ?s ?p "Maria" }'}
        assert token not in server.console
        headers = {"authorization": f"Bearer {token}"}
        with httpx.Client(headers=headers, trust_env=False, timeout=120) as web:
            assert web.get(f"{server.console}sparql", params=query).json()["boolean"] is False
        with connect(f"{server.console.replace('http', 'ws')}api/converse", proxy=None) as stream:
            stream.send(token)
            stream.send(json.dumps({"open": {"conversationId": "one", "output": "OUTPUT_TEXT"}}))
            assert "opened" in json.loads(stream.recv())
            server.process.terminate()
            assert json.loads(stream.recv())["closed"]["reason"]
        assert server.process.wait(60) == 0
    assert not any(text in server.log for text in (token, "Maria", "Traceback", "raised"))
