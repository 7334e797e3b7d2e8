"""pygls's protocol, mended where it departs from the specification or leaks."""

from collections.abc import Callable
from concurrent.futures import Future
from enum import Enum, EnumType
from typing import Any

from cattrs import Converter
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.protocol import LanguageServerProtocol, default_converter
from pygls.protocol.json_rpc import MsgId, RPCMessage


def tolerant_converter() -> Converter:
    """The protocol may add values to any enumeration, and a server must accept unknown ones."""
    converter: Converter = default_converter()  # type: ignore[no-untyped-call]

    def member(value: object, kind: type[Enum]) -> object:
        return next((each for each in kind if each.value == value), value)

    for kind in vars(types).values():
        if isinstance(kind, EnumType):
            converter.register_structure_hook(kind, member)
    converter.register_unstructure_hook(Enum, lambda value: getattr(value, "value", value))
    return converter


class PlainList(list[object]):
    """A long result that is already JSON, and is sent without a slow walk through cattrs."""


class Protocol(LanguageServerProtocol):
    @property
    def was_shut_down(self) -> bool:
        return self._shutdown

    def send_plain(self, method: str, params: object) -> None:
        """Notify with data that is already JSON."""
        self._send_data({"jsonrpc": self.VERSION, "method": method, "params": params})

    def structure_message(self, data: dict[str, Any]) -> Any:
        """pygls leaves a malformed request unanswered, and its sender waiting for ever."""
        try:
            return super().structure_message(data)
        except JsonRpcException:
            if "id" in data and "method" in data:
                message = f"The parameters of {data['method']} are malformed."
                self._refuse(data["id"], types.ErrorCodes.InvalidParams, message)
            raise

    def handle_message(self, message: RPCMessage) -> None:
        """Requests before `initialize` and after `shutdown` get errors; notifications nothing."""
        method, request = getattr(message, "method", None), getattr(message, "id", None)
        early = self._workspace is None and method != types.INITIALIZE
        if method in (None, types.EXIT) or not (early or self._shutdown):
            super().handle_message(message)
        elif request is not None and early:
            self._refuse(request, types.ErrorCodes.ServerNotInitialized, "Send initialize first.")
        elif request is not None:
            self._refuse(request, types.ErrorCodes.InvalidRequest, "The server has shut down.")

    def _execute_handler(
        self,
        msg_id: MsgId,
        handler: Callable[[Any], Any],
        callback: Callable[[Future[Any]], None],
        args: tuple[Any, ...] | None = None,
        kwargs: dict[str, Any] | None = None,
    ) -> None:
        """pygls keeps the future of every notification, so memory would grow with each key.

        It also runs a command under an id of its own, out of reach of the request's cancellation.
        """
        request = self._request_futures.get(self.msg_id) if self.msg_id is not None else None

        def forget_and_call(future: Future[Any]) -> None:
            self._request_futures.pop(msg_id, None)
            callback(future)

        super()._execute_handler(msg_id, handler, forget_and_call, args, kwargs)
        if request and (step := self._request_futures.get(msg_id)):
            request.add_done_callback(lambda _: step.cancel())

    def _send_response(
        self, msg_id: MsgId, result: Any = None, error: types.ResponseError | None = None
    ) -> None:
        if isinstance(result, PlainList):
            self._send_data({"jsonrpc": self.VERSION, "id": msg_id, "result": result})
        else:
            super()._send_response(msg_id, result, error)

    def _refuse(self, request: MsgId, code: types.ErrorCodes, message: str) -> None:
        self._send_response(request, error=types.ResponseError(code=code, message=message))
