"""Assumptions that several parts make. A tick is given only if it holds without the `ORDINARY`."""

FINITE = "floats are finite on entry, and do not overflow"
OWN_KEYS = "computed keys do not name members of Object.prototype"
PLAIN_DICTS = "a dict makes up no value for a missing key"
NOMINAL = "a value of a class's type is an instance of that class"
EXACT_DECIMALS = "decimals are finite, and their sums and products fit in 28 digits"
PLAIN_DATES = "a value that is declared as a date is no datetime"
ORDINARY = (FINITE, OWN_KEYS, PLAIN_DICTS, NOMINAL, EXACT_DECIMALS, PLAIN_DATES)

PRINTABLE = "an object can be turned into text"
