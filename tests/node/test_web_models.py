"""Each built-in model of a web library gives its ordinary answer in the real one."""

import json
import re
import subprocess

import pytest

from provekit_lsp.beliefs.models import built_in

pytestmark = pytest.mark.node

SCRIPT = """
    import { once } from "node:events";
    import { QueryClient, useQuery } from "@tanstack/react-query";
    import express from "express";
    import lodash from "lodash";
    import { createElement } from "react";
    import { renderToString } from "react-dom/server";
    import useSWR from "swr";

    const seen = {}, queryFn = async () => 1, client = new QueryClient();
    renderToString(createElement(() => {
      seen["swr()"] = useSWR("a", queryFn).data;
      seen["@tanstack/react-query.useQuery()"] = useQuery({ queryKey: [], queryFn }, client).data;
    }));
    for (const name of ["find", "maxBy", "minBy"]) seen[`lodash.${name}()`] = lodash[name]([], "a");

    const server = express().get("/", (req, res) => {
      seen["*.req.query"] = req.query.a;
      seen["*.headers"] = req.headers.referer;
      res.end();
    }).listen(0, "127.0.0.1");
    await once(server, "listening");
    await fetch(`http://127.0.0.1:${server.address().port}/`);
    console.log(JSON.stringify(lodash.mapValues(seen, String)));
    process.exit();
"""


def test_each_model_of_a_web_library_gives_its_ordinary_answer(project, tmp_path):
    project({"ask.mjs": SCRIPT})
    seen = json.loads(subprocess.check_output(["node", "ask.mjs"], cwd=tmp_path, timeout=60))
    of_the_web = re.compile(r"\*\.req\.|\*\.headers$|swr|@tanstack|lodash")
    keys = filter(of_the_web.match, built_in("typescript"))
    assert seen == dict.fromkeys(keys, "undefined")
