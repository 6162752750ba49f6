from typing import Any, get_args
from uuid import uuid4

import msgspec
from django import forms

from cortad.errors import CortadError
from cortad.improve.records import ALGORITHMS, DEFAULT_BUDGET, MAX_PATCH_LENGTH, Kind, Order
from cortad.improve.schedule import MAX_BUDGET


class OrderForm(forms.Form):
    """Any of the tab's buttons. A field that one leaves out takes the order's default."""

    kind = forms.ChoiceField(choices=[(kind, kind) for kind in get_args(Kind) if kind != "scheduled"])
    budget = forms.IntegerField(min_value=1, max_value=MAX_BUDGET, required=False, initial=DEFAULT_BUDGET)
    proposer = forms.CharField(max_length=200, required=False)
    algorithm = forms.ChoiceField(choices=[(name, name) for name in ALGORITHMS], required=False)
    target = forms.CharField(max_length=200, required=False)
    patch = forms.CharField(max_length=MAX_PATCH_LENGTH, required=False, strip=False)
    force = forms.BooleanField(required=False)

    def order(self) -> Order:
        if not self.is_valid():
            raise CortadError(" ".join(f"{name}: {errors[0]}" for name, errors in self.errors.items()))
        given: dict[str, Any] = {name: value for name, value in self.cleaned_data.items() if value}
        return msgspec.convert({"id": str(uuid4()), **given}, Order)
