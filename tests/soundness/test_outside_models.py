"""Each built-in model of the outside gives its ordinary answer in the real library."""

import glob
import inspect
import io
import json
import os
import re
import sqlite3
import subprocess
import sys
from importlib.util import spec_from_file_location

import pytest
from deno import find_deno_bin

from provekit_lsp.beliefs.models import built_in
from provekit_lsp.ir.doubts import MODEL, MODEL_KEY
from provekit_lsp.ir.program import ExternalBinding
from provekit_lsp.languages.language import TYPESCRIPT
from tests.support.running import TextSources

DJANGO = """
import django, json
from django.conf import settings
memory = {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}
settings.configure(DATABASES={"default": memory})
django.setup()
from django import forms
from django.db import connection, models
from django.shortcuts import get_object_or_404
from django.test import RequestFactory
from rest_framework import serializers
from rest_framework.request import Request
class Row(models.Model):
    class Meta:
        app_label = "a"
class Form(forms.Form):
    n = forms.IntegerField()
class Serializer(serializers.Serializer):
    n = serializers.IntegerField()
with connection.schema_editor() as editor:
    editor.create_model(Row)
rows, form = Row.objects.all(), Form({"n": "1"})
seen = {f"django.QuerySet.{it}()": list(getattr(rows, it)()) for it in (
    "all", "filter", "exclude", "annotate", "distinct", "order_by", "prefetch_related",
    "select_related", "iterator", "values", "values_list")}
seen |= {f"django.QuerySet.{it}()": getattr(rows, it)() for it in ("first", "last", "count")}
seen["*.objects.filter()"] = list(Row.objects.filter(id=1))
seen["*.aggregate.get(1)"] = rows.aggregate(n=models.Count("id")).get("n")
assert rows.aggregate(models.Sum("id")) == {"id__sum": None}
assert not (refused := Form({"n": "x"})).is_valid() and refused.cleaned_data == {}
seen["*.cleaned_data.get(1)"] = form.is_valid() and form.cleaned_data.get("n")
serializer = Serializer(data={"n": "1"})
serializer.is_valid(raise_exception=True)
seen["*.validated_data.get(1)"] = serializer.validated_data.get("n")
seen |= {f"*.{it}(0)": getattr(Row.objects, it)() for it in ("first", "last")}
request = Request(RequestFactory().get("/"))
for name in ("GET", "META", "COOKIES", "data", "query_params", "headers"):
    try:
        getattr(request, name)["HTTP_A"]
    except KeyError:
        seen["*.headers" if name == "headers" else f"*.request.{name}"] = []
seen |= {"fields.get(1)": request.GET.get("a"), "*.POST.get(1)": request.POST.get("a")}
seen["fields.get(2)"] = RequestFactory().get("/?a=x").GET.get("a", 1)
seen["*.request.body"] = RequestFactory().post("/", "x", "text/plain").body.decode()
Row.objects.create()
seen["django.QuerySet.get()"] = rows.get().id
seen["django.shortcuts.get_object_or_404()"] = get_object_or_404(Row).id
print(json.dumps(seen))
"""


def of_sqlalchemy():
    from sqlalchemy import Column, Integer, create_engine, orm, select

    class Row(orm.declarative_base()):
        __tablename__ = "rows"
        id = Column(Integer, primary_key=True)

    Row.metadata.create_all(engine := create_engine("sqlite://"))
    with orm.Session(engine) as session:
        query = session.query(Row)
        queries = {
            "sqlalchemy.orm.Session.query()": query,
            "*.session.query()": query,
            **{f"sqlalchemy.Query.{it}()": getattr(query, it)() for it in ("filter", "filter_by")},
            **{f"*.query.{it}()": getattr(query, it)() for it in ("filter", "filter_by")},
            "sqlalchemy.Query.order_by()": query.order_by(Row.id),
        }
        return {
            **{key: each.all() for key, each in queries.items()},
            **{
                f"sqlalchemy.Query.{it}()": getattr(query, it)() for it in ("all", "first", "count")
            },
            "sqlalchemy.orm.Session.get()": session.get(Row, 1),
            "*.one_or_none()": query.one_or_none(),
            "*.scalar_one_or_none()": session.execute(select(Row)).scalar_one_or_none(),
        }


def of_pages():
    import bs4
    import flask

    soup, asked = (
        bs4.BeautifulSoup("", "html.parser"),
        ("args", "cookies", "files", "form", "headers"),
    )
    searches = ("find", "select_one", "find_all", "select")
    with flask.Flask("a").test_request_context("/?b=x"):
        return {
            "flask.request.args.get(2)": flask.request.args.get("b", 1),
            "flask.request.authorization": flask.request.authorization,
            **{f"flask.request.{it}.get(1)": getattr(flask.request, it).get("a") for it in asked},
            "bs4.BeautifulSoup()": soup.contents,
            **{f"bs4.Tag.{it}()": getattr(soup, it)("p") for it in searches},
        }


def of_pandas():
    import pandas as pd

    series = pd.Series([], index=pd.DatetimeIndex([]))
    groups = {"groupby": series.groupby(level=0), "resample": series.resample("D")}
    ends = ("first", "last")
    return {f"*.{name}.{end}(0)": getattr(it, end)() for name, it in groups.items() for end in ends}


def of_the_standard_library(folder):
    import httpx

    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", ""], **pipes) as process:
        streams = {f"subprocess.Popen.{it}": getattr(process, it) for it in pipes}
    return streams | {
        "os.getenv(1)": os.getenv("NO SUCH NAME"),
        "os.environ.get(1)": os.environ.get("NO SUCH NAME"),
        "*.fetchall()": sqlite3.connect(":memory:").execute("select 1 where 0").fetchall(),
        "*.readlines(0)": io.StringIO().readlines(),
        "os.listdir()": os.listdir(folder),
        "glob.glob()": glob.glob(f"{folder}/*"),
        "re.findall()": re.findall("a", "b"),
        "*.json(0)": httpx.Response(200, json=[]).json(),
        "json.load()": json.load(io.StringIO("[]")),
        "inspect.currentframe()": inspect.currentframe(),
        "importlib.util.spec_from_file_location()": spec_from_file_location("a", "a.py"),
    }


def test_each_python_model_gives_its_ordinary_answer(tmp_path):
    seen = json.loads(subprocess.check_output([sys.executable, "-c", DJANGO]))
    seen |= of_sqlalchemy() | of_pages() | of_pandas() | of_the_standard_library(tmp_path)
    models = built_in("python")
    assert models.keys() == seen.keys()
    for key, answer in seen.items():
        quality, gives, _ = MODEL.fullmatch(models[key]).groups()
        if quality == "present" or (quality is None and gives in ("item", "argument")):
            assert answer is not None, key
        elif quality is None and gives == "sent":
            assert answer == "x", key
        else:
            assert answer == {"optional": None, "count": 0}.get(quality, []), key


def test_each_model_of_javascript_itself_gives_its_ordinary_answer():
    calls = {
        **{f"*.{it}(1)": f"[1].{it}((x) => x > 1)" for it in ("find", "findLast", "filter")},
        **{f"*.{it}()": f"[].{it}()" for it in ("sort", "toSorted", "reverse")},
        "*.match(1)": "'a'.match(/b/)",
        "*.exec(1)": "/b/.exec('a')",
        "*.getItem(1)": "sessionStorage.getItem('a')",
        "*.json(0)": "await Response.json([]).json()",
        "*.headers.get(1)": "new Response().headers.get('a')",
        "*.searchParams.get(1)": "new URL('https://example.com').searchParams.get('a')",
    }
    script = f"console.log(JSON.stringify([{', '.join(calls.values())}]))"
    seen = json.loads(subprocess.check_output([find_deno_bin(), "eval", "--no-config", script]))
    models = built_in("typescript")
    assert seen == [None if "optional" in models[key] else [] for key in calls]
    of_packages = r"\*\.find[A-Z]|\*\.req\.|\*\.headers$|swr|@tanstack|lodash"  # In tests/node.
    assert all(re.match(of_packages, key) for key in models.keys() - calls.keys())


@pytest.mark.parametrize("language", ["python", "typescript"])
def test_the_built_in_models_have_the_form_of_a_projects_own(language):
    for key, model in built_in(language).items():
        assert MODEL_KEY.fullmatch(key) and MODEL.fullmatch(model), key


def test_no_global_of_the_runtime_is_taken_for_a_forgotten_import():
    script = "console.log(JSON.stringify(Object.getOwnPropertyNames(globalThis)))"
    names = json.loads(subprocess.check_output([find_deno_bin(), "eval", "--no-config", script]))
    imports = (f"import {name} from 'c';" for name in (*names, "stray"))
    files = {"a.js": "export {};", "b.js": "\n".join(imports)}
    project = TYPESCRIPT.front_end().open(TextSources(files))
    bindings = {name: project.binding("a.js", name) for name in (*names, "stray")}
    assert [name for name, it in bindings.items() if it != ExternalBinding(name)] == ["stray"]
