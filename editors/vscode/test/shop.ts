/** A small Django application. One of its views forgets that an order may not exist. */

export const SHOP = {
  "shop/__init__.py": "",
  "shop/models.py": `from django.db import models


class Order(models.Model):
    number = models.IntegerField(unique=True)
    cents = models.IntegerField()
`,
  "shop/views.py": `from django.http import HttpRequest, JsonResponse
from .models import Order

def page_count(rows: int) -> int:
    return max(1, (rows + 24) // 25)

def index(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"pages": page_count(Order.objects.count())})

def receipt(request: HttpRequest, number: int) -> JsonResponse:
    order = Order.objects.filter(number=number).first()
    return JsonResponse({"total": order.cents})
`,
};
