"""The console in Chromium, with files in place of a microphone and a camera."""

import shutil
from contextlib import asynccontextmanager

import pytest
from playwright.async_api import async_playwright, expect

from tertulia_gateway.web.server import web_server

PATIENCE_MS = 90_000
expect.set_options(timeout=PATIENCE_MS)


@asynccontextmanager
async def console(mesh, token=None, sound=None, video=None, **options):
    """A page that has followed the link. Any error in its scripts or its policy fails the test."""
    program = shutil.which("chromium") or pytest.skip("the console's tests need chromium")
    flags = ["--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"]
    flags += [f"--use-file-for-fake-audio-capture={sound}"] if sound else []
    flags += [f"--use-file-for-fake-video-capture={video}"] if video else []
    token = mesh.server.pairing.token if token is None else token
    errors = []

    def note(message):
        if message.type == "error" and "Failed to load resource" not in message.text:
            errors.append(message.text)

    async with web_server(mesh.server, "127.0.0.1:0") as link, async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=program, args=flags)
        page = await browser.new_page(**{"timezone_id": "Europe/Amsterdam", **options})
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.on("console", note)
        await page.goto(f"{link}#token={token}" if token else link)
        try:
            yield page
        finally:
            await browser.close()
            assert not errors


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


async def visit(page, view):
    await page.get_by_role("link", name=view, exact=True).press("Enter")
    await expect(page.get_by_role("heading", name=view, exact=True)).to_be_visible()


async def speak_as(page, name):
    await page.get_by_label("Speaking as").fill(name)
    await page.keyboard.press("Tab")


async def say(page, text):
    """Types a turn, and gives the reply's line."""
    replies = page.locator(".line.agent")
    before = await replies.count()
    await page.get_by_label("Message").fill(text)
    await page.keyboard.press("Enter")
    await expect(replies.nth(before)).to_be_visible()
    return replies.nth(before)
