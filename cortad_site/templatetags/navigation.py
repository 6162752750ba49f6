from django import template
from django.urls import reverse
from django.utils.html import format_html
from django.utils.http import urlencode

register = template.Library()


@register.simple_tag(takes_context=True)
def nav_link(context: template.Context, label: str, name: str, *args: object) -> str:
    """A link to the page of that name, marked when it is the one shown."""
    url = reverse(name, args=args)
    match = getattr(context.get("request"), "resolver_match", None)
    return _link(label, url, current=bool(match and match.view_name == name))


@register.simple_tag(takes_context=True)
def lab_url(context: template.Context, name: str, *args: object, **query: object) -> str:
    """The address of a Lab page in the project that is shown, on the branch that was chosen if one was."""
    project = context.get("project") or context["shell"].project
    chosen = {"branch": context["request"].GET.get("branch"), **query}
    parameters = urlencode({key: value for key, value in chosen.items() if value is not None})
    return reverse(name, args=[project.pk, *args]) + (f"?{parameters}" if parameters else "")


@register.simple_tag(takes_context=True)
def lab_link(context: template.Context, label: str, name: str) -> str:
    return _link(label, lab_url(context, name), current=context["request"].resolver_match.view_name == name)


@register.simple_tag(takes_context=True)
def lab_tab(context: template.Context, label: str, name: str) -> str:
    """One of the Lab's tabs, marked on its own page and on every page whose address lies under it."""
    url, request = lab_url(context, name), context["request"]
    under = name != "lab" and request.path.startswith(url.partition("?")[0])
    return _link(label, url, current=under or request.resolver_match.view_name == name)


def _link(label: str, url: str, *, current: bool) -> str:
    return format_html('<a href="{}" aria-current="{}">{}</a>', url, "page" if current else "false", label)
