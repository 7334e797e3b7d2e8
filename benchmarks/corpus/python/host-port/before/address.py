def split_address(address: str) -> tuple[str, str]:
    if ":" not in address:
        return address, "80"
    host, port = address.split(":")
    return host, port


def split_version(version: str) -> str:
    return version.partition(".")[0]
