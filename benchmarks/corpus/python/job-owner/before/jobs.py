from typing import NotRequired, TypedDict


class Job(TypedDict):
    name: str
    owner: NotRequired[str]


def label(job: Job) -> str:
    return job["name"] + " by " + job["owner"]
