class Tariff:
    def unit_price(self):
        raise NotImplementedError

    def units_for(self, budget: int):
        price = self.unit_price()
        if price <= 0:
            return 0
        return budget // price


class Metered(Tariff):
    def __init__(self, cents: int) -> None:
        self.cents = cents

    def unit_price(self):
        return self.cents
