from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.http import HttpRequest, QueryDict

from cortad.errors import CortadError

PAGE_SIZE = 50
"""Rows of a list: about three screens."""


def page_of(request: HttpRequest, rows: Any, size: int = PAGE_SIZE) -> "Page[Any]":
    """The page that the address asks for, or the nearest one that there is. `parts/pages.html` links to the others."""
    return Paginator(rows, size).get_page(request.GET.get("page"))


def posted(request: HttpRequest) -> QueryDict | None:
    """The data to bind a form to, which is none until it is submitted."""
    return request.POST if request.method == "POST" else None


@contextmanager
def errors_as_messages(request: HttpRequest) -> Iterator[None]:
    """Show a service's refusal on the next page, and skip the rest of the block."""
    try:
        yield
    except CortadError as error:
        messages.error(request, str(error))
