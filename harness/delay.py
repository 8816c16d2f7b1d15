"""A line that is slow, and that can be cut: a TCP proxy on this computer."""

import asyncio
import threading
from contextlib import suppress


class SlowLine:
    """Everything takes half of `round_trip` seconds to cross it, each way."""

    def __init__(self, port, round_trip=0.0):
        self.target, self.round_trip = port, round_trip
        self.is_cut, self.bytes_carried, self._writers = False, 0, set()
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        starting = asyncio.start_server(self._connect, "127.0.0.1", 0)
        self._server = asyncio.run_coroutine_threadsafe(starting, self._loop).result()
        self.port = self._server.sockets[0].getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"

    def cut(self):
        """Whatever is on its way is lost."""
        self.is_cut = True
        for writer in list(self._writers):
            self._loop.call_soon_threadsafe(writer.transport.abort)

    def mend(self):
        self.is_cut = False

    async def _connect(self, reader, writer):
        with suppress(OSError):
            if not self.is_cut:
                far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self.target)
                self._writers |= {writer, far_writer}
                await asyncio.gather(
                    self._carry(reader, far_writer), self._carry(far_reader, writer)
                )
                self._writers -= {writer, far_writer}
        writer.close()

    async def _carry(self, reader, writer):
        on_the_way = asyncio.Queue()

        async def deliver():
            while True:
                due, content = await on_the_way.get()
                await asyncio.sleep(due - self._loop.time())
                if not content or writer.is_closing():
                    return writer.close()
                writer.write(content)

        delivering = asyncio.create_task(deliver())
        with suppress(OSError):
            while content := await reader.read(65536):
                self.bytes_carried += len(content)
                on_the_way.put_nowait((self._loop.time() + self.round_trip / 2, content))
        on_the_way.put_nowait((self._loop.time() + self.round_trip / 2, b""))
        await delivering

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.cut()
        self._loop.call_soon_threadsafe(self._server.close)
