"""Each built-in model of JavaScript's ORMs gives its ordinary answer in the real library."""

import json
import os
import re
import subprocess

import pytest

from provekit_lsp.beliefs.models import built_in
from tests.node.conftest import PACKAGES

pytestmark = pytest.mark.node

SCHEMA = """
    generator client {
      provider = "prisma-client-js"
      output   = "./client"
    }
    datasource db {
      provider = "sqlite"
    }
    model Row {
      id Int @id
    }
"""
SCRIPT = """
    import assert from "node:assert";
    import { PrismaLibSql } from "@prisma/adapter-libsql";
    import { DataTypes, Sequelize } from "sequelize";
    import dialectModule from "sql.js-as-sqlite3";
    import { DataSource, EntitySchema } from "typeorm";
    import { PrismaClient } from "./client/index.js";

    const prisma = new PrismaClient({ adapter: new PrismaLibSql({ url: ":memory:" }) });
    await prisma.$executeRaw`create table Row (id integer primary key)`;

    const columns = { id: { type: "int", primary: true } };
    const entity = new EntitySchema({ name: "Row", columns });
    const source = new DataSource({ type: "sqljs", entities: [entity], synchronize: true });
    const repository = (await source.initialize()).getRepository(entity);

    const sequelize = new Sequelize("sqlite::memory:", { dialectModule, logging: false });
    const Row = sequelize.define("Row", { id: { type: DataTypes.INTEGER, primaryKey: true } });
    await sequelize.sync();

    const where = { id: 1 };
    const ask = async () => [
      ["Prisma", "findUnique", await prisma.row.findUnique({ where })],
      ["Prisma", "findFirst", await prisma.row.findFirst({ where })],
      ["Prisma", "findMany", await prisma.row.findMany({ where })],
      ["TypeORM", "findOne", await repository.findOne({ where })],
      ["TypeORM", "findOneBy", await repository.findOneBy(where)],
      ["Sequelize", "findOne", await Row.findOne({ where })],
      ["Sequelize", "findByPk", await Row.findByPk(1)],
    ];
    const empty = await ask();
    // The models leave out a call with this option.
    await assert.rejects(Row.findByPk(1, { rejectOnEmpty: true }));
    await prisma.row.create({ data: { id: 1 } });
    await repository.insert({ id: 1 });
    await Row.create({ id: 1 });
    console.log(JSON.stringify([empty, await ask()]));
"""


def test_each_model_of_an_orm_gives_its_ordinary_answer(project, tmp_path):
    project({"schema.prisma": SCHEMA, "ask.mjs": SCRIPT, "no-engine": ""})
    # Otherwise Prisma reports its use, and downloads an engine that only migrations need.
    offline = {"CHECKPOINT_DISABLE": "1", "PRISMA_SCHEMA_ENGINE_BINARY": "no-engine"}
    options = {"cwd": tmp_path, "env": os.environ | offline, "timeout": 120}
    subprocess.check_call([PACKAGES / ".bin" / "prisma", "generate", "--no-hints"], **options)
    empty, filled = json.loads(subprocess.check_output(["node", "ask.mjs"], **options))

    # tests/soundness/test_outside_models.py runs every other entry.
    models = {
        key: model
        for key, model in built_in("typescript").items()
        if re.match(r"\*\.find[A-Z]", key) and key != "*.findLast(1)"
    }
    assert {f"*.{method}()" for _, method, _ in empty} == models.keys()
    for (library, method, nothing), (_, _, found) in zip(empty, filled, strict=True):
        model = models[f"*.{method}()"]
        assert nothing == {"optional": None, "rows": []}[model], (library, method)
        # The same call finds a row once there is one, so the query itself is right.
        assert (found[0] if model == "rows" else found)["id"] == 1, (library, method)
