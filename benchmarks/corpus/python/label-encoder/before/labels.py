def first_byte(label: str, pad=None) -> int:
    if pad is not None:
        pad = str(pad)
        assert len(pad) == 1
    data = label.strip().encode("ascii")
    if not label:
        return 0
    return data[0]
