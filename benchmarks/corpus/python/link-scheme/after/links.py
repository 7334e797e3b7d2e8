def scheme(link: str) -> str:
    if "://" not in link:
        return "https"
    return link[: link.index("://")]
