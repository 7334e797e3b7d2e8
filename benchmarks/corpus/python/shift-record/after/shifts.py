def hourly_rate(record):
    """
    >>> hourly_rate("ana;120;8")
    15.0
    """
    _, pay, hours = record.split(";")
    if not hours or int(hours) == 0:
        return 0.0
    return int(pay) / int(hours)
