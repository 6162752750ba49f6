"""The site's settings. Only `CORTAD_*` variables change them, since the shell may belong to the user's own app."""

import hashlib
from typing import Any
from urllib.parse import urlsplit

from cortad.home import home
from cortad.hosts import USUAL_LOOPBACK_HOSTS, is_loopback
from cortad_site import environment as env

HOME = home()
SECRET_KEY = env.secret_key(HOME)
SECRET_KEY_FALLBACKS = env.text("CORTAD_OLD_SECRET_KEYS").split()
DEBUG = env.flag("CORTAD_DEBUG")

SITE_URL = env.site_url()
# The private site that the CLI starts for one person: no sign-up, and no cap on that person's own model key.
LOCAL_SITE = env.flag("CORTAD_LOCAL")
# Touched by requests. `serve --idle-exit` stops once it has lain still for long enough.
ACTIVITY_FILE = HOME / "site.active"
INVITE_ONLY = env.flag("CORTAD_INVITE_ONLY")
# Weighted tokens a month on the operator's model key, over all teams: about two Growth plans used in full.
SITE_TOKEN_CAP = None if LOCAL_SITE else env.number("CORTAD_SITE_TOKEN_CAP", 1_000_000_000)
# Weighted tokens at which one run stops. At 0, a run stops at three times its own estimate.
RUN_TOKEN_CAP = env.number("CORTAD_RUN_TOKEN_CAP", 0)
# What the operator pays for a million weighted tokens, which is the model's price for a million input tokens.
MODEL_CENTS_PER_MILLION = env.number("CORTAD_MODEL_CENTS_PER_MILLION", 25)
# Days that a production conversation's text is kept. Its counts stay.
FIELD_RETENTION_DAYS = env.number("CORTAD_FIELD_RETENTION_DAYS", 30)
# Whether an alert's webhook may be plain HTTP, or at an address that is not public.
PRIVATE_WEBHOOKS = LOCAL_SITE or env.flag("CORTAD_PRIVATE_WEBHOOKS")
# What Prometheus sends as its bearer token. Without one, there is no /metrics.
METRICS_TOKEN = env.text("CORTAD_METRICS_TOKEN")

# What apps add to the site, by dotted path.
# A schedule is a task and the minutes between its runs.
SCHEDULES: dict[str, int] = {
    "accounts.tasks.clear_expired": 60,
    "billing.tasks.reconcile": 5,
    "field.tasks.alert": 10,
    "field.tasks.expire": 60,
    "field.tasks.recover": 1,
    "runs.tasks.recover_runs": 1,
}
# The team whose turn a task waits for: the model that its argument is an id of, and the path from there.
TASK_TEAMS: dict[str, tuple[str, str]] = {
    "field.tasks.deliver": ("field.Alert", "stream__project__team"),
    "field.tasks.import_batch": ("field.Import", "stream__project__team"),
    "field.tasks.read_stream": ("field.Stream", "project__team"),
    "improve.asking.answer_ask": ("improve.Ask", "job__project__team"),
    "runs.tasks.step_run": ("runs.Run", "project__team"),
    "runs.tasks.write_revision": ("runs.Revision", "project__team"),
}
# A refusal's ledger spans apps, so an app below the site finds its text by this name.
REFUSAL_TEXT = "cortad_site.tools.refusal.refusal_text"
# Each of these takes a revision and gives situations, which a run plays once on top of its sweep.
MORE_SITUATIONS: list[str] = ["field.situations.missed_situations"]

INSTALLED_APPS = [
    "cortad_site",
    "accounts",
    "runs",
    "field",
    "improve",
    "billing",
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "django_q",
]

MIDDLEWARE = [
    "cortad_site.middleware.probes_first",
    "cortad_site.middleware.observed",
    "django.middleware.security.SecurityMiddleware",
    "cortad_site.middleware.content_security_policy",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
]

ROOT_URLCONF = "cortad_site.urls"
# A form's fields, which take 80 times their size to decode. Files and the API's bodies have limits of their own.
DATA_UPLOAD_MAX_MEMORY_SIZE = 2**20

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "cortad_site.shell.context",
            ]
        },
    }
]

FORM_RENDERER = "cortad_site.shell.FormRenderer"

STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

DATABASES = {"default": env.database(HOME)}
DATABASE_POOL_SIZE = env.number("CORTAD_DATABASE_POOL_SIZE", 20, least=2)
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
# allauth counts sign-in attempts in the cache, so every process has to share it.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "cortad_cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    },
    "process": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"},
}

TIME_ZONE = "UTC"
USE_I18N = False

# More workers than cores, because a task mostly waits on a model.
WORKERS = env.number("CORTAD_WORKERS", 4, least=1)
Q_CLUSTER = {
    "name": "cortad",
    "orm": "default",
    "broker_class": "cortad_site.broker.FairBroker",
    "timeout": 600,
    # Unused, since the broker leases tasks, but django-q warns unless it is above the timeout.
    "retry": 660,
    # Tasks after which a worker makes way for a fresh one, which has to load the classifiers again.
    "recycle": 10_000,
    "catch_up": False,
    "cache": "process",
}

_site = urlsplit(SITE_URL)
_https = _site.scheme == "https"
ALLOWED_HOSTS = [f"[{host}]" if ":" in host else host for host in (str(_site.hostname), *USUAL_LOOPBACK_HOSTS)]
CSRF_TRUSTED_ORIGINS = [SITE_URL] if _https else []
# The proxies whose X-Forwarded-For and X-Forwarded-Proto are believed.
TRUSTED_PROXIES = env.text("CORTAD_TRUSTED_PROXIES", "127.0.0.1,::1")
# Cookies ignore ports, so on localhost these would otherwise clash with the user's app, or with another Cortad.
_cookie_suffix = hashlib.sha256(f"cookies:{SECRET_KEY}".encode()).hexdigest()[:8]
SESSION_COOKIE_NAME = f"cortad_session_{_cookie_suffix}"
CSRF_COOKIE_NAME = f"cortad_csrf_{_cookie_suffix}"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _https
CSRF_COOKIE_HTTPONLY = True
CSRF_FAILURE_VIEW = "cortad_site.errors.csrf_failure"
SECURE_SSL_REDIRECT = SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = _https
SECURE_SSL_HOST = _site.netloc
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if _https else 0
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
CONTENT_SECURITY_POLICY = {
    "default-src": ["'self'"],
    "img-src": ["'self'", "data:"],
    "object-src": ["'none'"],
    "base-uri": ["'none'"],
    "frame-ancestors": ["'none'"],
}

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS: list[dict[str, Any]] = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "/lab"

globals().update(env.mail_server(HOME, public=not is_loopback(_site.hostname)))
DEFAULT_FROM_EMAIL = env.text("CORTAD_MAIL_FROM", f"Cortad <cortad@{_site.hostname}>")

ACCOUNT_ADAPTER = "accounts.signup.AccountAdapter"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
# A visitor cannot read the console, so only a site that sends mail waits for the address to be confirmed.
ACCOUNT_EMAIL_VERIFICATION = "mandatory" if env.text("CORTAD_SMTP_URL") else "optional"
ACCOUNT_LOGIN_ON_EMAIL_CONFIRMATION = True
ACCOUNT_CHANGE_EMAIL = True
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_EMAIL_SUBJECT_PREFIX = "[Cortad] "
ACCOUNT_DEFAULT_HTTP_PROTOCOL = _site.scheme
SOCIALACCOUNT_AUTO_SIGNUP = not INVITE_ONLY
MFA_ADAPTER = "accounts.signup.MFAAdapter"
MFA_TOTP_ISSUER = "Cortad"

if _github_id := env.text("CORTAD_GITHUB_CLIENT_ID"):
    INSTALLED_APPS.append("allauth.socialaccount.providers.github")
    SOCIALACCOUNT_PROVIDERS = {
        "github": {"APPS": [{"client_id": _github_id, "secret": env.text("CORTAD_GITHUB_CLIENT_SECRET")}]}
    }

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["accounts.authentication.TokenAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_THROTTLE_CLASSES": ["accounts.rate_limits.TokenThrottle"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "EXCEPTION_HANDLER": "cortad_site.errors.api_error",
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"text": {"()": "cortad_site.logs.TextFormatter"}, "json": {"()": "cortad_site.logs.JsonFormatter"}},
    "handlers": {
        "console": {"class": "logging.StreamHandler", "formatter": env.choice("CORTAD_LOG_FORMAT", "text", "json")}
    },
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "cortad_site": {"level": env.choice("CORTAD_LOG_LEVEL", "warning", "info", "error").upper()},
    },
}
