from django.http import HttpRequest
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from accounts.models import Token, User


def bearer_secret(request: HttpRequest) -> str:
    """The secret in the `Authorization` header, or nothing when the header is of another kind."""
    scheme, _, secret = request.headers.get("Authorization", "").strip().partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""


class TokenAuthentication(BaseAuthentication):
    """`Authorization: Bearer TOKEN`. `request.auth` is the `Token`, with its project and team loaded."""

    def authenticate(self, request: Request) -> tuple[User, Token]:
        secret = bearer_secret(request)
        if not secret:
            raise AuthenticationFailed("No token was sent. Set CORTAD_TOKEN, or run `cortad connect CODE`.")
        token = Token.use(secret)
        if token is None:
            raise AuthenticationFailed("That token is wrong or was revoked. Get a new one under Settings, Tokens.")
        return token.user, token

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"
