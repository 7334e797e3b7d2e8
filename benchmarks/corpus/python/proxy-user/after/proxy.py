def login(options: dict[str, str]) -> str:
    if "user" not in options:
        return "anonymous"
    return options["user"]
