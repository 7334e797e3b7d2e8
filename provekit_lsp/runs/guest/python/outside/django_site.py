"""Sets Django up around a project: its settings or minimal ones, its models, and a request."""

from __future__ import annotations

import os
import posixpath
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from types import ModuleType
from typing import Any

from ...link import Json
from ..sites import ROOT
from . import choices, web
from .django_rows import DjangoRows
from .guard import Model
from .stand_ins import TEXT, StandIn, is_stand_in

_CONTRIBUTED = ["django.contrib.contenttypes", "django.contrib.auth", "django.contrib.sessions"]
_FORCED = {
    "ALLOWED_HOSTS": ["*"],
    "CACHES": {"default": {"BACKEND": "django.core.cache.backends.dummy.DummyCache"}},
    "DATABASES": {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
    "DATABASE_ROUTERS": [],
    "DEBUG": False,
    "LOCALE_PATHS": [],
    "LOGGING_CONFIG": None,
    "PASSWORD_HASHERS": ["django.contrib.auth.hashers.MD5PasswordHasher"],
    "SECRET_KEY": "a",
    "TEMPLATES": [],
}
"""These would reach the outside, or take long."""


class DjangoSite:
    """`layout` lists the project's settings and models. `load` gives a file's top-level names."""

    def __init__(self, layout: Json, load: Callable[[str], dict[str, Any]]) -> None:
        os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"
        self._load = load
        self._apps = import_module("django.apps")
        self._configs: dict[str, Any] = {}
        settings = dict(self._settings(layout["settings"]))
        installed = [each for each in settings.get("INSTALLED_APPS", ()) if type(each) is str]
        contributed = (each for each in installed if each.startswith("django.contrib."))
        # The admin would import every app's `admin` module.
        apps = [each for each in (*_CONTRIBUTED, *contributed) if not each.count("admin")]
        settings["INSTALLED_APPS"] = apps = list(dict.fromkeys(apps))
        conf = import_module("django.conf")
        conf.settings.configure(**{**settings, **_FORCED})
        conf.LazySettings.__getattr__ = _with_stand_ins(conf.LazySettings.__getattr__)
        self._populate(apps, layout["models"])
        self.rows = DjangoRows()

    def _settings(self, paths: list[str]) -> Iterator[tuple[str, Any]]:
        own = vars(import_module("django.conf.global_settings"))
        for path in paths:
            for name, value in self._load(path).items():
                if name.isupper() and not (name in own and is_stand_in(value)):
                    yield name, value

    def _populate(self, contributed: list[str], paths: list[str]) -> None:
        registry = self._apps.apps
        containing = registry.get_containing_app_config
        registry.get_containing_app_config = lambda name: containing(name) or self._app_of(name)
        for path in paths:
            folder = posixpath.dirname(path)
            is_package = posixpath.basename(folder) == "models"
            config = self._config(posixpath.dirname(folder) if is_package else folder)
            config.paths.append(path)
        taken = {each.rpartition(".")[2] for each in contributed}
        own = (each for label, each in self._configs.items() if label not in taken)
        registry.populate([*contributed, *own])

    def _app_of(self, module: str) -> Any:
        """A model's app is its folder, whether or not the settings list that."""
        file = getattr(sys.modules.get(module), "__file__", "") or module
        folder = posixpath.dirname(file)
        config = self._config(folder.removesuffix("/models"))
        config.apps, config.models = self._apps.apps, self._apps.apps.all_models[config.label]
        return self._apps.apps.app_configs.setdefault(config.label, config)

    def _config(self, folder: str) -> Any:
        label = "".join(c if c.isalnum() else "_" for c in posixpath.basename(folder)) or "app"
        label = label if label.isidentifier() else f"app_{label}"
        if label not in self._configs:

            def import_models(config: Any) -> None:
                config.models = config.apps.all_models[config.label]
                for path in config.paths:
                    self._load(path)

            members = {"label": label, "path": "/nonexistent", "import_models": import_models}
            kind = type("Config", (self._apps.AppConfig,), {**members, "paths": []})
            self._configs[label] = kind(f"_app_{label}", ModuleType(label))
        return self._configs[label]

    def instance(self, cls: type) -> object:
        """A stored row or a request, or None for any other class."""
        if issubclass(cls, import_module("django.db.models").Model):
            return self.rows.row(cls)
        return (
            self.request(cls) if issubclass(cls, import_module("django.http").HttpRequest) else None
        )

    def request(self, cls: type | None = None) -> Any:
        choices.touch(web.REQUEST)
        base = cls or import_module("django.http").HttpRequest

        def attribute(request: object, name: str) -> object:
            return vars(request).setdefault(name, self._attached(name))

        request = type("Request", (base,), {"__getattr__": attribute})()
        for name in ("GET", "POST", "COOKIES", "session"):
            setattr(request, name, web.Parameters(f"request.{name}"))
        request.headers = web.Parameters("request.headers")
        request.META.update(SERVER_NAME="example.com", SERVER_PORT="80", REMOTE_ADDR="192.0.2.1")
        request.FILES = StandIn("request.FILES", web.REQUEST)
        request.method, request._body = web.method(), TEXT.encode()
        request.path = request.path_info = "/"
        # Every WSGI and ASGI server sets these.
        request.META.update(REQUEST_METHOD=request.method, PATH_INFO="/", SCRIPT_NAME="")
        request.META.update(QUERY_STRING="")
        request._messages = StandIn("request._messages", web.REQUEST)
        request._dont_enforce_csrf_checks = True
        return request

    def _attached(self, name: str) -> object:
        made = None
        if name == "user":
            with suppress(Exception):
                model = import_module("django.contrib.auth").get_user_model()
                made = self.rows.any_row(model)
        return made or web.attached("request")(self, name)

    def models(self) -> dict[tuple[str, str], Model]:
        def respond(*_: object, **__: object) -> object:
            choices.touch("it needs its templates")
            return import_module("django.http").HttpResponse()

        def absent(*_: object, **__: object) -> object:
            choices.touch("it needs the running application")
            return StandIn(choices.here(), "it needs the running application")

        names = ("reverse", "reverse_lazy", "render_to_string", "get_template", "send_mail")
        table: dict[tuple[str, str], Model] = {("django", name): absent for name in names}
        return {**table, ("django", "render"): respond, ("django", "redirect"): respond}


def _with_stand_ins(read: Callable[[object, str], object]) -> Callable[[object, str], object]:
    """A setting that the project reads and that could not be loaded is one of its deployment's."""

    def setting(settings: object, name: str) -> object:
        try:
            return read(settings, name)
        except AttributeError:
            if not sys._getframe(1).f_code.co_filename.startswith(ROOT):
                raise
        reason = f"it reads the setting {name}"
        choices.touch(reason)
        return StandIn(f"settings.{name}", reason)

    return setting
