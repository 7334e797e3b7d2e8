def surname(address: str) -> str:
    mailbox = address.split("@")[0]
    if "." not in mailbox:
        return ""
    return mailbox.split(".")[1].title()
