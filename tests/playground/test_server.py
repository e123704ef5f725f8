import asyncio
import json
import socket

import pytest
from tornado.httpclient import AsyncHTTPClient, HTTPClientError, HTTPRequest
from tornado.websocket import websocket_connect

from toolkit.cli import main
from toolkit.play import server
from toolkit.play.session import Session


def with_server(client):
    async def both():
        ready = asyncio.Future()
        serving = asyncio.create_task(server.serve(Session(), 0, ready.set_result))
        try:
            return await client(await ready)
        finally:
            serving.cancel()

    return asyncio.run(both())


def status(path="", **headers):
    async def get(address):
        return (await AsyncHTTPClient().fetch(address + path, headers=headers, raise_error=False)).code

    return with_server(get)


def reply(message, **headers):
    """The answer, or the code with which the server refused or hung up."""

    async def ask(address):
        try:
            line = await websocket_connect(HTTPRequest(f"ws{address[4:]}socket", headers=headers))
        except HTTPClientError as error:
            return error.code
        await line.write_message(message)
        answer = await line.read_message()
        line.close()
        if answer is None:
            return line.close_code
        await line.read_message()  # until it has closed
        return json.loads(answer)

    return with_server(ask)


def test_only_the_pages_files_are_served_and_only_under_this_computers_names():
    assert status() == status("app.js", Host="localhost") == 200
    assert status(Host="example.org") == status(Host="localhost.example.org") == 404
    assert status("%2e%2e/server.py") == 403


def test_only_its_own_page_is_answered():
    menu = '{"ask": "menu"}'
    assert "svm" in reply(menu, Host="localhost", Origin="http://localhost")["value"]["methods"]
    assert reply(menu, Origin="http://example.org") == reply(menu, Origin="null") == 403
    assert reply(menu, Host="example.org", Origin="http://example.org") == 404


def test_bad_and_big_requests_are_refused():
    assert reply("[1, 2") == reply("7") == 1007
    assert reply(json.dumps({"ask": "menu", "padding": "x" * server.MOST_BYTES})) in (1009, None)
    assert "no answer" in reply('{"ask": "exec"}')["error"]


@pytest.mark.parametrize(("options", "cause"), [([], "is in use"), (["--label", "x"], "Give the FILE")])
def test_the_command_says_why_it_cannot_start(options, cause, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["play", "--no-browser", "--port", str(taken.getsockname()[1]), *options]) == 2
    assert cause in capsys.readouterr().err
